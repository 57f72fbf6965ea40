package io.github.jqsub.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.CharMatcher;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What each task of a job may use. */
record Limits(int cpus, Optional<Duration> wallTime, Optional<Duration> cpuTime, Optional<Memory> memory) {
    static final boolean SEES_MEMORY = Files.exists(Path.of("/proc/self/status"));

    static Limits of(Request request, int machineCpus) {
        ResourceRequest resources = request.resources();
        int cpus = Math.max(resources.totalCpus().orElse(machineCpus), resources.isExclusive() ? machineCpus : 1);
        return new Limits(
                cpus,
                request.placement().wallTime(),
                resources.cpuTime(),
                resources
                        .totalMemory()
                        .or(resources::memoryPerNode)
                        .or(() -> resources.memoryPerCpu().map(each -> each.times(cpus))));
    }

    boolean needWatching() {
        return cpuTime.isPresent() || memory.isPresent();
    }

    /** Returns the memory limit, where it can be enforced. */
    Optional<Long> kib() {
        return memory.filter(limit -> SEES_MEMORY).map(limit -> limit.toMib() << 10);
    }

    /** Returns the limit that these processes have passed together, if any. */
    Optional<Breach> passedBy(List<ProcessHandle> processes) {
        // Resident sizes are cheap to read, but count shared pages once for each process.
        if (kib().filter(
                        kib -> kib < sum(processes, "status", "VmRSS:") && kib < sum(processes, "smaps_rollup", "Pss:"))
                .isPresent()) {
            return Optional.of(Breach.MEMORY);
        }
        return cpuTime.filter(limit -> processes.stream()
                                .flatMap(process -> process.info().totalCpuDuration().stream())
                                .reduce(Duration.ZERO, Duration::plus)
                                .compareTo(limit)
                        > 0)
                .map(limit -> Breach.CPU_TIME);
    }

    private static long sum(List<ProcessHandle> processes, String file, String field) {
        return processes.stream()
                .mapToLong(process -> kib(Path.of("/proc/" + process.pid(), file), field))
                .sum();
    }

    private static long kib(Path file, String field) {
        try {
            return Files.readAllLines(file, ISO_8859_1).stream()
                    .filter(line -> line.startsWith(field))
                    .mapToLong(
                            line -> Long.parseLong(CharMatcher.inRange('0', '9').retainFrom(line)))
                    .sum();
        } catch (IOException gone) {
            return 0;
        }
    }
}
