package io.github.jqsub.htcondor;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes what a job asks for as lines of a submit description. */
final class Keywords {
    /**
     * A job that HTCondor holds for a failure or a limit has ended, and is removed so that it does not stay in the queue for ever.
     * The history keeps the hold's code.
     */
    private static final String HELD_FOR_GOOD = "JobStatus == 5 && !member(HoldReasonCode, {1, 15})";

    /** The keywords by which jqsub starts and follows a job. */
    private static final Pattern RESERVED = Pattern.compile(
            "(?i)executable|shell|arguments|args|input|output|error|std(in|out|err)|initial_?dir|iwd|universe|hold|queue|machine_count"
                    + "|should_transfer_files|when_to_transfer_output|transfer_(executable|input_files|output_files|output_remaps)|output_destination"
                    + "|max_(materialize|idle|retries)|materialize_max_idle|retry_until|on_exit_remove|(my\\.|\\+)?jqsub\\w*");

    private static final Pattern SETTING = Pattern.compile("\\s*+([+\\w][\\w.]*+)\\s*+=(?!.*\\\\\\s*$).*");

    private Keywords() {}

    static void describe(Request request, Directives out) {
        JobSpec spec = request.spec();
        resources(request.resources(), out);
        request.placement().queueToName().ifPresent(queue -> out.refuse(Setting.QUEUE, "a queue", queue));
        spec.account().ifPresent(account -> out.add(Setting.ACCOUNT, "accounting_group = " + account));
        spec.mail().ifPresent(mail -> mail(mail, out));
        spec.startTime()
                .ifPresent(start -> out.add("requirements = time() >= "
                        + start.plusNanos(999_999_999).getEpochSecond()));
        out.add("periodic_remove = " + HELD_FOR_GOOD);
        if (!spec.isRerunnable()) {
            out.add("requirements = NumJobStarts == 0");
            out.add("periodic_remove = JobStatus == 1 && NumJobStarts > 0");
        }
        request.placement().directives().forEach(Keywords::checkRaw);
        for (NativeOption option : spec.options()) {
            if (option.dialect().equals(HtCondor.DIALECT)) {
                if (!option.isRaw()) {
                    throw JobRejectedException.unsupported(
                            HtCondor.DIALECT, "the option " + option.name(), option.value());
                }
                checkRaw(option.value());
            }
        }
    }

    private static void resources(ResourceRequest request, Directives out) {
        if (request.isExclusive()) {
            out.refuse(Setting.EXCLUSIVE, "a machine that no other job shares", request);
        }
        if (request.nodes().orElse(request.minNodes().orElse(1)) > 1
                || !request.chunkList().isEmpty()) {
            out.refuse(Setting.CPUS, "chunks, or a job on several machines", request);
        } else if (request.tasks() > 1) {
            out.note("All " + request.tasks() + " tasks run on one machine.");
        }
        request.totalCpus().ifPresent(cpus -> out.add(Setting.CPUS, "request_cpus = " + cpus));
        request.totalMemory()
                .or(request::memoryPerNode)
                .ifPresentOrElse(memory -> out.add(Setting.MEMORY, "request_memory = " + memory.toMib()), () -> {
                    request.memory()
                            .ifPresent(memory ->
                                    out.refuse(Setting.MEMORY, "memory for an unknown number of CPUs", memory));
                    out.note(
                            "The job states no memory, so the pool's default applies, which may be as little as 128 MiB.");
                });
        request.gpuType().ifPresent(type -> out.refuse(Setting.GPUS, "a GPU type", type));
        if (request.gpus() > 0) {
            out.add(Setting.GPUS, "request_gpus = " + request.gpus());
        }
        request.wallTime()
                .ifPresent(time -> out.add(
                        Setting.WALL_TIME,
                        "allowed_job_duration = "
                                + Math.min(time.plusNanos(999_999_999).toSeconds(), Integer.MAX_VALUE)));
        request.cpuTime().ifPresent(time -> out.refuse(Setting.CPU_TIME, "a limit on CPU time", time));
    }

    private static void mail(Mail mail, Directives out) {
        if (mail.events().contains(Mail.Event.BEGIN)) {
            out.refuse(Setting.MAIL, "mail when a job begins", mail.address());
        }
        out.add(Setting.MAIL, "notify_user = " + mail.address());
        out.add(
                Setting.MAIL,
                "notification = "
                        + (!mail.events().contains(Mail.Event.FAIL)
                                ? "Complete"
                                : mail.events().contains(Mail.Event.END) ? "Always" : "Error"));
    }

    /** Returns whether jqsub keeps a keyword to itself. */
    static boolean isReserved(String keyword) {
        return RESERVED.matcher(keyword).matches();
    }

    private static void checkRaw(String line) {
        Matcher setting = SETTING.matcher(line);
        if (!setting.matches()) {
            throw new JobRejectedException(
                    "An option for htcondor must be one line of the form keyword = value, got: " + line);
        } else if (isReserved(setting.group(1))) {
            throw JobRejectedException.unsupported(
                    HtCondor.DIALECT, "an option that would change how jqsub starts or follows the job", line);
        }
    }
}
