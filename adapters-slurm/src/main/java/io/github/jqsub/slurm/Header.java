package io.github.jqsub.slurm;

import com.google.common.base.CharMatcher;
import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.math.LongMath;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Line;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Writes a job's directives. */
final class Header {
    /** Stands before the token in a job's comment. */
    static final String TOKEN_MARK = "jqsub:";

    private static final int MAX_NAME = 200;
    private static final DateTimeFormatter BEGIN = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT);

    /** Options with which jqsub would lose track of the job, each with what to use. */
    private static final Map<String, String> TAKEN = ImmutableMap.of(
            "array", "asArray",
            "output", "withStdout",
            "error", "withStderr",
            "wait", "Job.await",
            "wrap", "JobSpec.shell",
            "test-only", "Scheduler.verify");

    private static final Set<String> COUNTS = Set.of("nodes", "ntasks", "ntasks-per-node", "cpus-per-task");

    /** A script keeps any name that fits on a line. */
    private static final Pattern OWN_NAME = Pattern.compile("\\P{Cntrl}{1,1000}");

    private Header() {}

    static void describe(Request request, Directives directives) {
        JobSpec spec = request.spec();
        ResourceRequest resources = request.resources();
        boolean batch = !request.placement().isInteractive();
        if (batch) {
            Options.raw(spec).forEach(Header::checkRaw);
        }
        request.placement().queueToName().ifPresent(queue -> directives.add(Setting.QUEUE, "--partition=" + queue));
        cpus(resources, directives);
        checkCounts(spec, directives);
        MemoryOptions.write(request.placement(), directives);
        if (resources.gpus() > 0) {
            directives.add(Setting.GPUS, gpus(resources));
        }
        resources.wallTime().ifPresent(time -> wallTime(time, directives));
        resources
                .cpuTime()
                .ifPresent(time -> directives.refuse(Setting.CPU_TIME, "a CPU time limit", Times.clock(time)));
        spec.account().ifPresent(account -> directives.add(Setting.ACCOUNT, "--account=" + account));
        spec.mail().ifPresent(mail -> {
            directives.add(Setting.MAIL, "--mail-user=" + mail.address());
            directives.add(Setting.MAIL, "--mail-type=" + Joiner.on(',').join(mail.events()));
        });
        request.startTime().ifPresent(time -> directives.add("--begin=" + BEGIN.format(time)));
        if (!spec.inheritsEnvironment()) {
            directives.add("--export=NONE");
        }
        if (batch) {
            request.rerun().ifPresent(reruns -> directives.add(reruns ? "--requeue" : "--no-requeue"));
        }
        if (request.asWritten()
                .filter(origin -> origin.get(Aspect.OPTIONS).contains("--test-only"))
                .isPresent()) {
            throw new JobRejectedException(
                    "The script has --test-only, with which sbatch runs nothing; remove it, or use Scheduler.verify");
        }
    }

    private static void checkRaw(String name, String value) {
        if (TAKEN.containsKey(name)) {
            throw new JobRejectedException("The raw Slurm option --" + name + (value.isEmpty() ? "" : "=" + value)
                    + " would keep jqsub from following the job; use " + TAKEN.get(name));
        }
    }

    /** A raw count may complete those that the spec states, but not replace one. */
    private static void checkCounts(JobSpec spec, Directives directives) {
        Map<String, String> raw = Options.raw(spec);
        if (!Collections.disjoint(raw.keySet(), COUNTS)) {
            Maps.filterKeys(Options.read(directives.lines()), COUNTS::contains).forEach((name, stated) -> {
                if (!raw.getOrDefault(name, stated).equals(stated)) {
                    throw new JobRejectedException("The raw option --" + name + "=" + raw.get(name)
                            + " contradicts the job's request, " + spec.resources());
                }
            });
        }
    }

    private static void cpus(ResourceRequest resources, Directives directives) {
        if (resources.shape() == ResourceRequest.Shape.CHUNKS) {
            directives.refuse(Setting.CPUS, "mixed chunks", resources);
        }
        if (resources.nodes().isPresent()) {
            directives.add(Setting.CPUS, "--nodes=" + resources.nodes().getAsInt());
        } else if (resources.minNodes().isPresent()) {
            directives.add(
                    Setting.CPUS,
                    "--nodes=" + resources.minNodes().getAsInt() + "-"
                            + resources.maxNodes().orElseThrow());
        }
        if (resources.shape() != ResourceRequest.Shape.WHOLE_NODES) {
            directives.add(Setting.CPUS, "--ntasks=" + resources.tasks());
        }
        resources.tasksPerNode().ifPresent(tasks -> directives.add(Setting.CPUS, "--ntasks-per-node=" + tasks));
        if (resources.threadsPerTask() > 1) {
            directives.add(Setting.CPUS, "--cpus-per-task=" + resources.threadsPerTask());
        }
        if (resources.isExclusive()) {
            directives.add(Setting.EXCLUSIVE, "--exclusive");
        }
    }

    /** Every cluster takes a count for each node; only those that schedule by trackable resources take one for the job. */
    private static String gpus(ResourceRequest resources) {
        String type = resources.gpuType().map(name -> name + ":").orElse("");
        OptionalInt nodes = resources.nodes();
        return nodes.isPresent() && resources.gpus() % nodes.getAsInt() == 0
                ? "--gres=gpu:" + type + resources.gpus() / nodes.getAsInt()
                : "--gpus=" + type + resources.gpus();
    }

    private static void wallTime(Duration time, Directives directives) {
        Duration minutes = Duration.ofMinutes(LongMath.divide(Times.seconds(time), 60, RoundingMode.CEILING));
        directives.add(Setting.WALL_TIME, "--time=" + Times.clock(minutes));
        if (!minutes.equals(time)) {
            directives.note(
                    "Slurm counts whole minutes, so the wall time is rounded up to " + Times.clock(minutes) + ".");
        }
    }

    /** Returns all directives of a submission. Of two values for an option, {@code sbatch} takes the later. */
    static List<String> directives(Submission submission) {
        List<String> lines = new ArrayList<>();
        lines.add("--job-name=" + Line.quote(submission.label(MAX_NAME, OWN_NAME)));
        lines.addAll(submission.directives());
        if (submission.isArray()) {
            OptionalInt throttle = submission.throttle();
            lines.add("--array=" + submission.range() + (throttle.isPresent() ? "%" + throttle.getAsInt() : ""));
        }
        if (submission.held()) {
            lines.add("--hold");
        }
        if (hasParents(submission)) {
            StringJoiner all = new StringJoiner(",", "--dependency=", "");
            given(submission, "dependency").ifPresent(all::add);
            condition("afterok", submission.afterSuccess()).ifPresent(all::add);
            condition("afterany", submission.afterEnd()).ifPresent(all::add);
            lines.add(all.toString());
            lines.add("--kill-on-invalid-dep=yes");
        }
        submission.tracking().ifPresent(tracking -> {
            String mark = TOKEN_MARK + tracking.token();
            lines.add("--comment="
                    + given(submission, "comment")
                            .map(own -> Options.quote(own + " " + mark))
                            .orElse(mark));
        });
        return lines;
    }

    /**
     * Returns the job's name, which a site's or a raw directive may have replaced. {@code SBATCH_JOB_NAME} outranks only a script's own. The name is unknown if it has characters that the accounting database rewrites.
     */
    static String name(Submission submission, Optional<OwnScript> script) {
        String name = script.flatMap(own -> own.outranking("job-name"))
                .orElseGet(() -> Options.read(directives(submission)).getOrDefault("job-name", ""));
        return CharMatcher.anyOf("\"'`\\").matchesAnyOf(name) ? "" : name;
    }

    /** Returns whether a given dependency is met by any one of its conditions, which Slurm cannot combine with those that must all hold. */
    static boolean waitsForAny(Submission submission) {
        return given(submission, "dependency")
                .filter(given -> given.contains("?"))
                .isPresent();
    }

    static boolean hasParents(Submission submission) {
        return !submission.afterSuccess().isEmpty() || !submission.afterEnd().isEmpty();
    }

    private static Optional<String> given(Submission submission, String option) {
        return Optional.ofNullable(Options.read(submission.directives()).get(option));
    }

    private static Optional<String> condition(String kind, List<NativeId> parents) {
        return parents.isEmpty()
                ? Optional.empty()
                : Optional.of(kind + ":" + String.join(":", Lists.transform(parents, Ids::local)));
    }
}
