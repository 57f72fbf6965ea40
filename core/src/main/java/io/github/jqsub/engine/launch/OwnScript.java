package io.github.jqsub.engine.launch;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterators;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Shell;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How a script runs on its own scheduler: with the directives that it has, and the files that the scheduler would write. */
public final class OwnScript {
    private static final Map<Aspect, List<Setting>> STATED = Map.of(
            Aspect.LAYOUT, List.of(Setting.CPUS, Setting.EXCLUSIVE, Setting.GPUS),
            Aspect.MEMORY, List.of(Setting.MEMORY),
            Aspect.CHUNKS, List.of(Setting.CPUS, Setting.EXCLUSIVE, Setting.GPUS, Setting.MEMORY),
            Aspect.TIME, List.of(Setting.WALL_TIME, Setting.CPU_TIME));

    private static final Pattern BASH = Pattern.compile("(?:/usr/bin/env |/[\\w/.-]*/)bash(?= |$)");

    private OwnScript() {}

    private static ResourceRequest timesOf(ResourceRequest request) {
        ResourceRequest times =
                request.wallTime().map(ResourceRequest.serial()::withWallTime).orElse(ResourceRequest.serial());
        return request.cpuTime().map(times::withCpuTime).orElse(times);
    }

    /** Places any job with a request. Only its scheduler can judge how a script names GPUs and lays out its ranks. */
    public static Placement place(Site site, JobSpec spec, ResourceRequest request) {
        try {
            return site.place(request.equals(spec.resources()) ? spec : spec.withResources(request));
        } catch (JobRejectedException e) {
            if ((request.gpus() == 0 && !request.isExclusive() && !request.isMpi())
                    || spec.origin()
                            .filter(origin -> origin.isOf(site.dialect()) && origin.statesAllocation())
                            .isEmpty()) {
                throw e;
            }
            return site.place(spec.withResources(timesOf(request))).withResources(request);
        }
    }

    /** Returns what is left for the adapter to write. */
    public static Request rest(Request request, Origin origin) {
        Placement placement = request.placement();
        for (Aspect aspect : origin.aspects().keySet()) {
            for (Setting setting : STATED.getOrDefault(aspect, List.of())) {
                placement = placement.omitting(setting);
            }
        }
        JobSpec spec = request.spec();
        if (origin.statesAllocation()
                && (origin.has(Aspect.TIME) || spec.resources().cpuTime().isEmpty())) {
            placement = placement.withResources(timesOf(placement.resources()));
            spec = spec.withResources(timesOf(spec.resources()));
        }
        return new Request(spec, request.site(), placement, request.directory(), request.zone());
    }

    public static Stream<String> directives(Origin origin) {
        return Stream.of(
                        Aspect.LAYOUT,
                        Aspect.CHUNKS,
                        Aspect.MEMORY,
                        Aspect.TIME,
                        Aspect.WARNING,
                        Aspect.EXPORTS,
                        Aspect.DIRECTIVES)
                .flatMap(aspect -> origin.get(aspect).stream());
    }

    /** Returns whether a raw option of a script's applies in a dialect that is related to its own. */
    public static boolean shares(Origin origin, String dialect, String directive) {
        List<String> shared = origin.get(Aspect.SHARED);
        return shared.indexOf(dialect) == 0
                && (shared.contains(directive)
                        || (origin.has(Aspect.AMBIGUOUS)
                                && origin.get(Aspect.KEPT).contains(directive)));
    }

    /** Refuses a script that would start without waiting for the jobs that it names. */
    public static void checkDependencies(Origin origin, String dialect) {
        for (String directive : origin.get(Aspect.DEPENDENCIES)) {
            if (!origin.isOf(dialect) && !shares(origin, dialect, directive)) {
                throw new JobRejectedException("The script waits for other jobs (" + directive + "), which " + dialect
                        + " cannot do for it. Remove that directive, and use afterSuccessOf or afterEndOf.");
            }
        }
    }

    /** Returns the wrapper's interpreter. A script for bash gets that, since dash would drop the functions that a login exports. */
    static String shell(Submission submission) {
        if (submission.tracking().isEmpty() || submission.request().asWritten().isEmpty()) {
            return "/bin/sh";
        }
        String interpreter = submission.request().spec().program() instanceof Program.Script script
                ? String.join(" ", script.interpreter())
                : "/usr/bin/env bash";
        Matcher bash = BASH.matcher(interpreter);
        return bash.lookingAt() ? bash.group() : "/bin/sh";
    }

    /** Puts a script's directives back, for one that copies or submits itself, and for the line numbers in its errors. */
    static String wholeText(Origin origin, String program) {
        List<String> lines = new ArrayList<>();
        Iterator<String> rest = Splitter.on('\n').split(program).iterator();
        for (String line : origin.get(Aspect.LINES)) {
            int colon = line.indexOf(':');
            Iterators.addAll(
                    lines, Iterators.limit(rest, Integer.parseInt(line.substring(0, colon)) - 1 - lines.size()));
            lines.add(line.substring(colon + 1));
        }
        Iterators.addAll(lines, rest);
        return String.join("\n", lines);
    }

    /** Returns the wrapper's functions that name the job's files in the place of the spec's, and put its variables right. */
    static String files(Origin origin, String dialect, String name, String submitted, String script) {
        StringBuilder text = new StringBuilder("jq_own_files() {\njq_dialect=" + Shell.quote(dialect) + " jq_name="
                + Shell.quote(name) + " jq_submitted=" + Shell.quote(submitted) + " jq_script=" + Shell.quote(script)
                + "\nunset JQSUB_SHELL\n");
        List.of(
                        Map.entry(Aspect.INPUT, "jq_path in "),
                        Map.entry(Aspect.OUTPUT, "jq_log out "),
                        Map.entry(Aspect.ERROR, "jq_log err "))
                .stream()
                .filter(call -> origin.has(call.getKey()))
                .forEach(call -> text.append(call.getValue())
                        .append(String.join(" ", origin.get(call.getKey())))
                        .append('\n'));
        return text.append("jq_own_steps\njq_link out\njq_link err\n}\njq_own_variables() {\njq_begin\n")
                .append(String.join("\n", origin.get(Aspect.VARIABLES)))
                .append("\n}\n")
                .toString();
    }
}
