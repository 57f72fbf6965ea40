package io.github.jqsub.loadleveler;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Writes a request as LoadLeveler's keywords. */
final class Keywords {
    /** LoadLeveler mails at every end unless it is told not to. */
    static final String NO_MAIL = "notification = never";

    private static final DateTimeFormatter START = DateTimeFormatter.ofPattern("MM/dd/uuuu HH:mm:ss", Locale.ROOT);

    private Keywords() {}

    static void describe(Request request, Directives out) {
        JobSpec spec = request.spec();
        ResourceRequest resources = request.resources();
        spec.options().stream()
                .filter(option -> option.isRaw() && option.dialect().equals(LoadLeveler.DIALECT))
                .forEach(option -> CommandFile.checked(option.value()));
        Partition.of(request)
                .ifPresentOrElse(partition -> blueGene(request, partition, out), () -> ordinary(request, out));
        if (resources.gpus() > 0) {
            out.refuse(Setting.GPUS, "GPUs", resources.gpus());
        }
        request.placement().queueToName().ifPresent(queue -> out.add(Setting.QUEUE, "class = " + queue));
        resources.wallTime().ifPresent(time -> out.add(Setting.WALL_TIME, "wall_clock_limit = " + Times.clock(time)));
        spec.account().ifPresent(account -> out.add(Setting.ACCOUNT, "account_no = " + account));
        spec.mail().ifPresentOrElse(mail -> mail(mail, out), () -> out.add(Setting.MAIL, NO_MAIL));
        request.startTime().ifPresent(time -> out.add("startdate = " + START.format(time)));
        out.add("restart = " + (spec.isRerunnable() ? "yes" : "no"));
    }

    private static void blueGene(Request request, Partition partition, Directives out) {
        partition.describe(out);
        request.resources()
                .cpuTime()
                .ifPresent(time -> out.refuse(Setting.CPU_TIME, "CPU time on a Blue Gene", Times.clock(time)));
        if (request.site().property(Partition.NODE_MEMORY).isEmpty()) {
            request.resources()
                    .memory()
                    .ifPresent(memory -> out.refuse(Setting.MEMORY, "memory on a Blue Gene", memory));
        }
    }

    private static void ordinary(Request placed, Directives out) {
        ResourceRequest request = placed.resources();
        boolean single = request.shape() == ResourceRequest.Shape.SINGLE;
        boolean whole = request.shape() == ResourceRequest.Shape.WHOLE_NODES;
        out.add(single ? "job_type = serial" : "job_type = parallel");
        if (!request.chunkList().isEmpty()) {
            out.refuse(Setting.CPUS, "chunks", request);
        } else if (!single) {
            layout(request, out);
        }
        if (request.isExclusive()) {
            out.add(Setting.EXCLUSIVE, "node_usage = not_shared");
        }
        consumables(placed, whole, out);
        request.cpuTime().ifPresent(time -> {
            if (whole) {
                out.refuse(Setting.CPU_TIME, "CPU time on whole nodes of unknown size", Times.clock(time));
            } else {
                // The first counts all processes of a serial step together, the second each rank.
                out.add(
                        Setting.CPU_TIME,
                        (single ? "job_cpu_limit = " : "cpu_limit = ")
                                + Times.clock(time.multipliedBy(request.threadsPerTask())));
            }
        });
    }

    private static void layout(ResourceRequest request, Directives out) {
        int tasks = request.tasks();
        if (request.nodes().isEmpty() && request.maxNodes().isEmpty()) {
            out.add(Setting.CPUS, "total_tasks = " + tasks);
            out.add(Setting.CPUS, "blocking = unlimited");
            return;
        }
        int nodes = request.nodes().orElse(Math.min(tasks, request.maxNodes().orElse(tasks)));
        if (request.nodes().isEmpty()) {
            out.note("LoadLeveler takes a number of tasks only with one number of nodes, so the job asks for " + nodes
                    + ".");
        }
        int perNode = request.tasksPerNode().orElse(request.isMpi() ? 0 : 1);
        out.add(Setting.CPUS, "node = " + nodes);
        out.add(
                Setting.CPUS,
                (long) nodes * perNode == tasks ? "tasks_per_node = " + perNode : "total_tasks = " + tasks);
    }

    /** CPUs and memory share the keyword {@code resources}, which counts for each task. */
    private static void consumables(Request placed, boolean whole, Directives out) {
        ResourceRequest request = placed.resources();
        Directives parts = new Directives(LoadLeveler.DIALECT, placed.placement());
        if (!whole) {
            parts.add(Setting.CPUS, "ConsumableCpus(" + request.threadsPerTask() + ")");
        }
        request.memory().ifPresent(memory -> {
            if (request.isMpi() && request.memoryScope() == ResourceRequest.MemoryScope.NODE) {
                out.add(Setting.MEMORY, "node_resources = " + consumable(memory));
            } else {
                request.totalMemory()
                        .ifPresentOrElse(
                                total -> parts.add(Setting.MEMORY, consumable(total.dividedBy(request.tasks()))),
                                () -> out.refuse(
                                        Setting.MEMORY, "memory per CPU on whole nodes of unknown size", memory));
            }
        });
        // One CPU is the default, and a cluster that does not count CPUs refuses the word.
        if (!parts.lines().isEmpty() && !parts.lines().equals(List.of("ConsumableCpus(1)"))) {
            out.add("resources = " + String.join(" ", parts.lines()));
        }
    }

    private static String consumable(Memory memory) {
        long mib = memory.toMib();
        return "ConsumableMemory(" + (mib % 1024 == 0 ? mib / 1024 + " gb" : mib + " mb") + ")";
    }

    private static void mail(Mail mail, Directives out) {
        Set<Mail.Event> events = mail.events();
        String when;
        if (events.contains(Mail.Event.BEGIN)) {
            when = events.size() == 1 ? "start" : "always";
        } else {
            when = events.contains(Mail.Event.END) ? "complete" : "error";
        }
        if (when.equals("always") && !events.contains(Mail.Event.END)) {
            out.note("LoadLeveler cannot mail on just the start and a failure, so it mails on every end too.");
        }
        out.add(Setting.MAIL, "notification = " + when);
        out.add(Setting.MAIL, "notify_user = " + mail.address());
    }
}
