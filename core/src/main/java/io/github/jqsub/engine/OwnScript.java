package io.github.jqsub.engine;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Request;
import io.github.jqsub.transport.Shell;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How a script runs on its own scheduler: with the directives that it has, and the files that the scheduler would write. */
final class OwnScript {
    private static final Map<Aspect, List<Setting>> STATED = Map.of(
            Aspect.LAYOUT, List.of(Setting.CPUS, Setting.EXCLUSIVE, Setting.GPUS),
            Aspect.MEMORY, List.of(Setting.MEMORY),
            Aspect.CHUNKS, List.of(Setting.CPUS, Setting.EXCLUSIVE, Setting.GPUS, Setting.MEMORY),
            Aspect.TIME, List.of(Setting.WALL_TIME, Setting.CPU_TIME));

    private OwnScript() {}

    private static boolean statesAllocation(Origin origin) {
        return origin.has(Aspect.CHUNKS) || (origin.has(Aspect.LAYOUT) && origin.has(Aspect.MEMORY));
    }

    private static ResourceRequest timesOf(ResourceRequest request) {
        ResourceRequest times =
                request.wallTime().map(ResourceRequest.serial()::withWallTime).orElse(ResourceRequest.serial());
        return request.cpuTime().map(times::withCpuTime).orElse(times);
    }

    /** Places any job. Only its scheduler can judge how a script names GPUs and lays out its ranks. */
    static Placement place(Site site, JobSpec spec) {
        ResourceRequest request = spec.resources();
        try {
            return site.place(spec);
        } catch (JobRejectedException e) {
            if ((request.gpus() == 0 && !request.isExclusive() && !request.isMpi())
                    || spec.origin()
                            .filter(origin -> origin.isOf(site.dialect()) && statesAllocation(origin))
                            .isEmpty()) {
                throw e;
            }
            return site.place(spec.withResources(timesOf(request))).withResources(request);
        }
    }

    /** Returns what is left for the adapter to write. */
    static Request rest(Request request, Origin origin) {
        Placement placement = request.placement();
        for (Aspect aspect : origin.aspects().keySet()) {
            for (Setting setting : STATED.getOrDefault(aspect, List.of())) {
                placement = placement.omitting(setting);
            }
        }
        JobSpec spec = request.spec();
        if (statesAllocation(origin)
                && (origin.has(Aspect.TIME) || spec.resources().cpuTime().isEmpty())) {
            placement = placement.withResources(timesOf(placement.resources()));
            spec = spec.withResources(timesOf(spec.resources()));
        }
        return new Request(spec, request.site(), placement, request.directory(), request.zone());
    }

    static Stream<String> directives(Origin origin) {
        return Stream.of(Aspect.LAYOUT, Aspect.CHUNKS, Aspect.MEMORY, Aspect.TIME, Aspect.EXPORTS, Aspect.DIRECTIVES)
                .flatMap(aspect -> origin.get(aspect).stream());
    }

    /** Returns whether a raw option of a script's applies in a dialect that is related to its own. */
    static boolean shares(Origin origin, String dialect, String directive) {
        List<String> shared = origin.get(Aspect.SHARED);
        return shared.indexOf(dialect) == 0 && shared.contains(directive);
    }

    /** Refuses a script that would start without waiting for the jobs that it names. */
    static void checkDependencies(Origin origin, String dialect) {
        for (String directive : origin.get(Aspect.DEPENDENCIES)) {
            if (!origin.isOf(dialect) && !shares(origin, dialect, directive)) {
                throw new JobRejectedException("The script waits for other jobs (" + directive + "), which " + dialect
                        + " cannot do for it. Remove that directive, and use afterSuccessOf or afterEndOf.");
            }
        }
    }

    /** Returns the wrapper's functions that name the job's files in the place of the spec's, and put its variables right. */
    static String files(Origin origin, String name, String submitted) {
        StringBuilder text = new StringBuilder(
                "jq_own_files() {\njq_name=" + Shell.quote(name) + " jq_submitted=" + Shell.quote(submitted) + "\n");
        List.of(
                        Map.entry(Aspect.INPUT, "jq_path in "),
                        Map.entry(Aspect.OUTPUT, "jq_log out "),
                        Map.entry(Aspect.ERROR, "jq_log err "))
                .stream()
                .filter(call -> origin.has(call.getKey()))
                .forEach(call -> text.append(call.getValue())
                        .append(String.join(" ", origin.get(call.getKey())))
                        .append('\n'));
        return text.append("}\njq_own_variables() {\n:\n")
                .append(String.join("\n", origin.get(Aspect.VARIABLES)))
                .append("\n}\n")
                .toString();
    }
}
