package io.github.jqsub.cli;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.site.Site;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "List the cluster's queues and their limits. With --site alone it needs no scheduler.")
final class QueuesCommand implements Callable<Integer> {
    private final Screen screen;

    @Mixin
    Cluster cluster = new Cluster();

    QueuesCommand(Screen screen) {
        this.screen = screen;
    }

    @Override
    public Integer call() {
        List<QueueInfo> queues = cluster.siteAlone()
                .map(Site::queues)
                .filter(known -> !known.isEmpty())
                .orElseGet(() -> {
                    try (Scheduler scheduler = cluster.connect()) {
                        return scheduler.queues();
                    }
                });
        Columns table =
                new Columns("QUEUE", "ACCESS", "MAX TIME", "MAX CPUS", "MAX NODES", "MAX MEMORY", "FREE CPUS", "NODES");
        for (QueueInfo queue : queues) {
            table.add(
                    Screen.Colour.PLAIN,
                    (queue.name() + (queue.isDefault() ? " (default)" : "")).strip(),
                    queue.access().name(),
                    queue.maxWallTime().map(Durations::clock).orElse(""),
                    number(queue.maxCpus()),
                    number(queue.maxNodes()),
                    queue.maxMemory()
                            .map(Memory::toString)
                            .or(() -> queue.maxMemoryPerCpu().map(memory -> memory + " per CPU"))
                            .orElse(""),
                    number(queue.freeCpus()),
                    queue.nodes().stream().map(QueuesCommand::describe).collect(joining("; ")));
        }
        table.print(screen);
        if (queues.isEmpty()) {
            screen.remark("This scheduler lists no queues. It places each job itself.");
        }
        return Main.OK;
    }

    private static String number(OptionalInt value) {
        return value.isPresent() ? Integer.toString(value.getAsInt()) : "";
    }

    private static String describe(NodeKind kind) {
        int gpus = kind.gpus().values().stream().mapToInt(Integer::intValue).sum();
        return kind.count() + " with " + kind.cpus() + " CPUs"
                + kind.memory().map(memory -> ", " + memory).orElse("") + (gpus > 0 ? ", " + gpus + " GPUs" : "");
    }
}
