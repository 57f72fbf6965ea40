package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.shell.ShellText;
import io.github.jqsub.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The command that starts a job's JVM, sized to what the job asked for. */
public final class Jvm {
    private static final String SCRIPT = ShellText.read("jvm.sh");

    private Jvm() {}

    /** Returns the words that are the same for all JVMs with a path, given the driver's {@code java} or nothing. */
    public record Start(String java, List<String> pathOptions) {
        /** Returns the start on the driver's own machine. */
        public static Start here(JavaPath path) {
            return new Start(ownJava(), options(path));
        }

        static List<String> options(JavaPath path) {
            List<String> options = new ArrayList<>();
            if (!path.classPath().isEmpty()) {
                options.addAll(List.of("-cp", String.join(":", path.classPath())));
            }
            if (!path.modulePath().isEmpty()) {
                options.addAll(List.of("-p", String.join(":", path.modulePath()), "--add-modules", "ALL-MODULE-PATH"));
            }
            return options;
        }
    }

    static String ownJava() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    static List<String> command(Program.Java program, Request request, Start start) {
        ResourceRequest resources = request.spec().resources();
        Optional<Memory> memory = share(resources)
                .or(() -> resources.isExclusive()
                        ? Optional.empty()
                        : request.placement()
                                .queue()
                                .flatMap(QueueInfo::defaultMemoryPerCpu)
                                .map(each -> each.times(resources.threadsPerTask())));
        List<String> words = new ArrayList<>(List.of(
                "/bin/sh",
                "-c",
                SCRIPT,
                "jqsub",
                start.java,
                Long.toString(memory.map(Memory::toMib).orElse(0L))));
        words.add(
                resources.isExclusive() && !resources.isMpi()
                        ? "-XX:MaxRAMPercentage=80"
                        : "-XX:ActiveProcessorCount=" + resources.threadsPerTask());
        words.addAll(program.options());
        words.addAll(start.pathOptions);
        if (program.main().contains("/")) {
            words.add("-m");
        }
        words.add(program.main());
        words.addAll(program.arguments());
        return words;
    }

    /** Returns the memory of one process. */
    private static Optional<Memory> share(ResourceRequest resources) {
        return resources
                .totalMemory()
                .map(total -> total.dividedBy(resources.tasks()))
                .or(() -> resources.isMpi() ? resources.memoryPerCpu() : resources.memoryPerNode());
    }
}
