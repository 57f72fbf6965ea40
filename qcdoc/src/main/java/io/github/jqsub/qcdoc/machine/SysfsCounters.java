package io.github.jqsub.qcdoc.machine;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Longs;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.github.jqsub.qcdoc.Counters.Gap;
import io.github.jqsub.qcdoc.limits.NodeReading;
import io.github.jqsub.qcdoc.support.Quantities;
import io.github.jqsub.qcdoc.support.TextFiles;
import io.github.jqsub.qcdoc.support.Waiting;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Reads the memory (EDAC) and InfiniBand counters that Linux shows under {@code /sys}. */
public final class SysfsCounters {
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
    private final Duration timeout;
    private final NodeReading reading;

    /** The directories of devices that have left a read unanswered, and are asked no more in this reading. */
    private final Set<Path> silent = new HashSet<>();

    private final ExecutorService readers = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setDaemon(true)
            .setNameFormat("jqsub-counter-%d")
            .build());

    private SysfsCounters(Path root, Duration timeout, NodeReading reading) {
        this.root = root;
        this.timeout = timeout;
        this.reading = reading;
    }

    /** Adds the counters to a reading. A device that does not answer within the timeout leaves a gap. */
    public static void read(Path root, Duration timeout, NodeReading reading) {
        SysfsCounters sysfs = new SysfsCounters(root, timeout, reading);
        try {
            sysfs.readMemory();
            sysfs.readLinks();
        } finally {
            sysfs.readers.shutdownNow();
        }
    }

    /** A read asks the device's firmware, which may never answer. It cannot be interrupted, so its thread is abandoned. */
    private String text(Path file) throws IOException {
        Path device = requireNonNull(file.getParent());
        if (!silent.contains(device)) {
            Future<String> text = readers.submit(() -> TextFiles.read(file).strip());
            if (Waiting.whileRunning(text, timeout)) {
                try {
                    return requireNonNull(Futures.getDone(text));
                } catch (ExecutionException e) {
                    throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
                }
            }
            silent.add(device);
        }
        throw new InterruptedIOException("its device did not answer within " + Quantities.format(timeout) + " s");
    }

    private void readMemory() {
        List<Path> controllers = list(root.resolve("devices/system/edac/mc"), "mc[0-9]*", MEMORY.values());
        if (controllers.isEmpty()) {
            reading.addGap(MEMORY.values(), Gap.Kind.NO_COUNTER, "main memory: this node has no EDAC counters");
        }
        for (Path controller : controllers) {
            OptionalLong age = age(controller);
            MEMORY.forEach((file, type) -> readCounter(controller.resolve(file), type, Long.MAX_VALUE, age, true));
        }
    }

    private OptionalLong age(Path controller) {
        try {
            return OptionalLong.of(Long.parseLong(text(controller.resolve("seconds_since_reset"))));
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
            boolean infiniBand = isInfiniBand(port);
            if (Files.isDirectory(counters)) {
                LINK.forEach((file, maximum) ->
                        readCounter(counters.resolve(file), linkType(file), maximum, OptionalLong.empty(), infiniBand));
            } else if (!infiniBand) {
                reading.addGap(types, Gap.Kind.NO_DEVICE, "InfiniBand: " + port + " is a port of another kind");
            } else {
                reading.addGap(types, Gap.Kind.NO_COUNTER, "InfiniBand: " + port + " has no counters");
            }
        }
    }

    /** RDMA devices for Ethernet and other fabrics are listed too. Old kernels, which had none, do not say. */
    private boolean isInfiniBand(Path port) {
        try {
            return text(port.resolve("link_layer")).equals("InfiniBand");
        } catch (IOException e) {
            return true;
        }
    }

    private static String linkType(String file) {
        return "IB_" + Ascii.toUpperCase(file);
    }

    /** Reads a counter. One that is not {@code expected} counts if the device keeps it, and is not missed otherwise. */
    private void readCounter(Path file, String type, long maximum, OptionalLong age, boolean expected) {
        try {
            String text = text(file);
            Long count = Longs.tryParse(text);
            if (count != null && count >= 0) {
                reading.add(file.toString(), type, count, maximum, age);
            } else {
                Gap.Kind kind = !text.startsWith("N/A")
                        ? Gap.Kind.UNKNOWN
                        : expected ? Gap.Kind.NO_COUNTER : Gap.Kind.NO_DEVICE;
                reading.addGap(Set.of(type), kind, file + " reads \"" + Ascii.truncate(text, 40, "...") + "\"");
            }
        } catch (IOException e) {
            boolean matters = expected || e instanceof InterruptedIOException;
            reading.addGap(
                    Set.of(type), matters ? Gap.Kind.UNKNOWN : Gap.Kind.NO_DEVICE, TextFiles.cannotRead(file, e));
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
