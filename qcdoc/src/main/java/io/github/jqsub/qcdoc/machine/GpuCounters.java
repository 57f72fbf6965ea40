package io.github.jqsub.qcdoc.machine;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.github.jqsub.qcdoc.Counters.Gap;
import io.github.jqsub.qcdoc.MachineLostException;
import io.github.jqsub.qcdoc.limits.NodeReading;
import io.github.jqsub.qcdoc.support.TextFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Reads the ECC counters of NVIDIA GPUs from {@code nvidia-smi}. */
public final class GpuCounters {
    private static final List<String> TYPES = List.of("GPU_CORRECTED", "GPU_UNCORRECTED");

    /** Lifetime counts: the volatile ones restart when the driver unloads, as it may once the program has ended. */
    private static final List<String> QUERY = List.of(
            "nvidia-smi",
            "--query-gpu=index,uuid,ecc.errors.corrected.aggregate.total,ecc.errors.uncorrected.aggregate.total",
            "--format=csv,noheader,nounits");

    /** What it says where it is installed for other nodes' sake, or where the job was given no GPU. */
    private static final Pattern NO_GPU =
            Pattern.compile("No devices were found|couldn't communicate with the NVIDIA driver");

    private static final Pattern NO_ECC = Pattern.compile("\\[?(N/A|Not Supported)]?");

    private GpuCounters() {}

    public static void read(Processes processes, Supplier<Path> outputs, Duration timeout, NodeReading reading) {
        if (!processes.has(QUERY.get(0))) {
            reading.addGap(TYPES, Gap.Kind.NO_DEVICE, "GPU memory: this node has no nvidia-smi");
            return;
        }
        Path output = outputs.get();
        try {
            int exitCode = processes.run(QUERY.get(0), processes.builder(QUERY, output), timeout);
            parse(exitCode, TextFiles.read(output), reading);
        } catch (MachineLostException e) {
            reading.addGap(TYPES, Gap.Kind.UNKNOWN, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            reading.addGap(TYPES, Gap.Kind.UNKNOWN, TextFiles.cannotRead(output, e));
        }
    }

    private static void parse(int exitCode, String text, NodeReading reading) {
        if (NO_GPU.matcher(text).find()) {
            reading.addGap(TYPES, Gap.Kind.NO_DEVICE, "GPU memory: nvidia-smi finds no GPU");
        } else if (exitCode != 0 || text.isBlank()) {
            reading.addGap(TYPES, Gap.Kind.UNKNOWN, "nvidia-smi exited with " + exitCode + " and said " + shown(text));
        } else {
            text.lines().filter(line -> !line.isBlank()).forEach(line -> parseGpu(line, reading));
        }
    }

    private static void parseGpu(String line, NodeReading reading) {
        List<String> fields = Splitter.on(',').trimResults().splitToList(line);
        for (int i = 0; i < TYPES.size(); i++) {
            String type = TYPES.get(i);
            String value = fields.size() == 2 + TYPES.size() ? fields.get(2 + i) : "";
            Long count = Longs.tryParse(value);
            if (count != null && count >= 0) {
                reading.add(type + " of " + fields.get(1), type, count, Long.MAX_VALUE, OptionalLong.empty());
            } else if (NO_ECC.matcher(value).matches()) {
                reading.addGap(TYPES, Gap.Kind.NO_COUNTER, "GPU memory: " + fields.get(1) + " has no ECC");
            } else {
                reading.addGap(TYPES, Gap.Kind.UNKNOWN, "nvidia-smi said " + shown(line));
            }
        }
    }

    private static String shown(String text) {
        return "\"" + Ascii.truncate(text.strip(), 200, "...") + "\"";
    }
}
