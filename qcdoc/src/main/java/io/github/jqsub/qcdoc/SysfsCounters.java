package io.github.jqsub.qcdoc;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Longs;
import io.github.jqsub.qcdoc.Counters.Gap;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/** Reads the memory (EDAC) and InfiniBand counters that Linux shows under {@code /sys}. */
final class SysfsCounters {
    /** A memory controller's totals. Its modules' own counters are parts of these. */
    private static final ImmutableMap<String, String> MEMORY = ImmutableMap.of(
            "ce_count", "DRAM_CORRECTED",
            "ue_count", "DRAM_UNCORRECTED",
            "ce_noinfo_count", "DRAM_CORRECTED_NOINFO",
            "ue_noinfo_count", "DRAM_UNCORRECTED_NOINFO");

    /** A port's counters, each with the value at which it sticks. */
    private static final ImmutableMap<String, Integer> LINK = ImmutableMap.of(
            "symbol_error", 65_535,
            "port_rcv_errors", 65_535,
            "port_rcv_remote_physical_errors", 65_535,
            "port_rcv_switch_relay_errors", 65_535,
            "port_xmit_discards", 65_535,
            "VL15_dropped", 65_535,
            "link_error_recovery", 255,
            "link_downed", 255,
            "local_link_integrity_errors", 15,
            "excessive_buffer_overrun_errors", 15);

    private final Path root;
    private final NodeReading reading;

    private SysfsCounters(Path root, NodeReading reading) {
        this.root = root;
        this.reading = reading;
    }

    static void read(Path root, NodeReading reading) {
        SysfsCounters sysfs = new SysfsCounters(root, reading);
        sysfs.readMemory();
        sysfs.readLinks();
    }

    private void readMemory() {
        List<Path> controllers = list(root.resolve("devices/system/edac/mc"), "mc[0-9]*", MEMORY.values());
        if (controllers.isEmpty()) {
            reading.addGap(MEMORY.values(), Gap.Kind.NO_COUNTER, "main memory: this node has no EDAC counters");
        }
        for (Path controller : controllers) {
            OptionalLong age = age(controller);
            MEMORY.forEach((file, type) -> readCounter(controller.resolve(file), type, Long.MAX_VALUE, age));
        }
    }

    private static OptionalLong age(Path controller) {
        try {
            return OptionalLong.of(Long.parseLong(
                    TextFiles.read(controller.resolve("seconds_since_reset")).strip()));
        } catch (IOException | NumberFormatException e) {
            return OptionalLong.empty();
        }
    }

    private void readLinks() {
        List<String> types = LINK.keySet().stream().map(SysfsCounters::linkType).toList();
        List<Path> ports = list(root.resolve("class/infiniband"), "*", types).stream()
                .flatMap(device -> list(device.resolve("ports"), "*", types).stream())
                .toList();
        if (ports.isEmpty()) {
            reading.addGap(types, Gap.Kind.NO_DEVICE, "InfiniBand: this node has no port");
        }
        for (Path port : ports) {
            Path counters = port.resolve("counters");
            if (Files.isDirectory(counters)) {
                LINK.forEach((file, maximum) ->
                        readCounter(counters.resolve(file), linkType(file), maximum, OptionalLong.empty()));
            } else {
                reading.addGap(types, Gap.Kind.NO_COUNTER, "InfiniBand: " + port + " has no counters");
            }
        }
    }

    private static String linkType(String file) {
        return "IB_" + Ascii.toUpperCase(file);
    }

    private void readCounter(Path file, String type, long maximum, OptionalLong age) {
        try {
            String text = TextFiles.read(file).strip();
            Long count = Longs.tryParse(text);
            if (count != null && count >= 0) {
                reading.add(file.toString(), type, count, maximum, age);
            } else {
                Gap.Kind kind = text.startsWith("N/A") ? Gap.Kind.NO_COUNTER : Gap.Kind.UNKNOWN;
                reading.addGap(Set.of(type), kind, file + " reads \"" + Ascii.truncate(text, 40, "...") + "\"");
            }
        } catch (IOException e) {
            reading.addGap(Set.of(type), Gap.Kind.UNKNOWN, TextFiles.cannotRead(file, e));
        }
    }

    private List<Path> list(Path directory, String glob, Collection<String> types) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory, glob)) {
            return ImmutableList.sortedCopyOf(entries);
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            reading.addGap(types, Gap.Kind.UNKNOWN, TextFiles.cannotRead(directory, e));
            return List.of();
        }
    }
}
