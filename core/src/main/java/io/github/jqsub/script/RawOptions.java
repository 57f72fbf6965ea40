package io.github.jqsub.script;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.base.Suppliers;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.ScriptDialect;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What a job's raw options ask for, read as the directives of a script.
 *
 * @param resources the spec's request, with what the raw options state where it states nothing
 * @param replaced the kinds of directive that they so state
 */
public record RawOptions(ResourceRequest resources, Set<Setting> replaced) {
    private static final Supplier<Map<String, ScriptDialect>> DIALECTS =
            Suppliers.memoize(() -> ServiceLoader.load(ScriptDialect.class, RawOptions.class.getClassLoader()).stream()
                    .map(ServiceLoader.Provider::get)
                    .collect(toImmutableMap(
                            dialect -> dialect.adapter().dialect(), dialect -> dialect, (first, second) -> first)));

    /**
     * Reads a job's raw options for a dialect. Those that it cannot read are left to the scheduler.
     *
     * @throws JobRejectedException naming an option that contradicts the spec
     */
    public static RawOptions of(JobSpec spec, String dialect) {
        Set<Setting> replaced = EnumSet.noneOf(Setting.class);
        return new RawOptions(
                read(spec, dialect).map(draft -> merge(spec, draft, replaced)).orElse(spec.resources()), replaced);
    }

    /** On its own scheduler, the raw options of a script restate its request, or have been read with it. */
    private static Optional<Settings> read(JobSpec spec, String dialect) {
        List<Line> lines = spec.options().stream()
                .filter(option -> option.isRaw() && option.dialect().equals(dialect))
                .map(option -> new Line(dialect, 1, option.value()))
                .toList();
        ScriptDialect reader = lines.isEmpty()
                        || spec.origin()
                                .filter(origin -> origin.dialect().equals(dialect))
                                .isPresent()
                ? null
                : DIALECTS.get().get(dialect);
        if (reader == null) {
            return Optional.empty();
        }
        Settings draft = new Settings(new Source(dialect, ""));
        try {
            reader.read(lines.stream().filter(line -> isReadable(reader, line)).toList(), draft);
        } catch (MalformedScriptException e) {
            return Optional.empty();
        }
        return Optional.of(draft).filter(read -> read.aspects.containsKey(Aspect.DIRECTIVES));
    }

    private static boolean isReadable(ScriptDialect reader, Line line) {
        try {
            reader.read(List.of(line), new Settings(new Source(line.source(), "")));
            return true;
        } catch (MalformedScriptException e) {
            return false;
        }
    }

    private static ResourceRequest merge(JobSpec spec, Settings draft, Set<Setting> replaced) {
        JobSpec merged = spec.withResources(cpus(spec.resources(), draft, replaced));
        merged = take(merged, draft, Part.MEMORY, job -> job.resources().totalMemory(), Setting.MEMORY, replaced);
        merged = take(
                merged,
                draft,
                Part.WALL_TIME,
                job -> job.resources().wallTime().map(RawOptions::inWholeMinutes),
                Setting.WALL_TIME,
                replaced);
        // On several nodes, a count for each is not known to differ from that of the job.
        if (!spec.resources().isMpi()) {
            merged = take(
                    merged,
                    draft,
                    Part.GPUS,
                    job -> Optional.of(job.resources().gpus()).filter(gpus -> gpus > 0),
                    Setting.GPUS,
                    replaced);
        }
        // These two are only checked. Sites' rules know a raw queue, and an account has no default to replace.
        take(
                spec,
                draft,
                Part.QUEUE,
                job -> job.queue().map(queue -> queue.replaceFirst("@.*", "")),
                Setting.QUEUE,
                EnumSet.noneOf(Setting.class));
        take(spec, draft, Part.ACCOUNT, JobSpec::account, Setting.ACCOUNT, EnumSet.noneOf(Setting.class));
        return merged.resources();
    }

    /** Slurm counts no seconds. */
    private static String inWholeMinutes(Duration time) {
        return Times.clock(Duration.ofMinutes(time.plusSeconds(59).toMinutes()));
    }

    private static ResourceRequest cpus(ResourceRequest stated, Settings draft, Set<Setting> replaced) {
        Settings.Step step = draft.steps.get(Part.CPUS);
        if (step == null) {
            return stated;
        }
        ResourceRequest raw = step.apply(JobSpec.shell(":")).resources();
        ResourceRequest whole = draft.resources();
        if ((draft.aspects.containsKey(Aspect.CHUNKS) && stated.gpus() > 0 && whole.gpus() == 0)
                || (draft.holdsMemoryInChunks
                        && stated.totalMemory().isPresent()
                        && whole.totalMemory().isEmpty())) {
            throw new JobRejectedException("The raw option " + step.option().text()
                    + " contradicts what the job states, since it replaces the directive"
                    + " that holds its memory or GPUs: " + stated);
        }
        if (stated.isMpi() || stated.threadsPerTask() > 1 || stated.isExclusive()) {
            if (draft.statesAllCpus && !stated.isExclusive() && !raw.totalCpus().equals(stated.totalCpus())) {
                throw contradiction(step, stated);
            }
            return stated;
        }
        replaced.add(Setting.CPUS);
        raw = stated.wallTime().map(raw::withWallTime).orElse(raw);
        raw = stated.cpuTime().map(raw::withCpuTime).orElse(raw);
        if (stated.memory().isPresent() && raw.chunkList().isEmpty()) {
            raw = raw.withMemory(stated.memory().get(), stated.memoryScope());
        }
        return stated.gpus() == 0 || !raw.chunkList().isEmpty()
                ? raw
                : stated.gpuType().isPresent()
                        ? raw.withGpus(stated.gpus(), stated.gpuType().get())
                        : raw.withGpus(stated.gpus());
    }

    /** A soft limit, or an option in a site's own words, such as a hint of free memory, is not known to mean what the spec's setting does. */
    private static JobSpec take(
            JobSpec spec,
            Settings draft,
            Part part,
            Function<JobSpec, Optional<?>> value,
            Setting setting,
            Set<Setting> replaced) {
        Settings.Step step = draft.steps.get(part);
        if (step == null
                || step.option().name().equals("s_rt")
                || (draft.kept.contains(new Settings.Kept(step.option(), true))
                        && !step.option().name().equals("select"))) {
            return spec;
        }
        JobSpec changed = step.apply(spec);
        Optional<?> stated = value.apply(spec);
        if (stated.isEmpty()) {
            replaced.add(setting);
            return changed;
        } else if (value.apply(changed).filter(raw -> !raw.equals(stated.get())).isPresent()) {
            throw contradiction(step, stated.get());
        }
        return spec;
    }

    private static JobRejectedException contradiction(Settings.Step step, Object stated) {
        return new JobRejectedException(
                "The raw option " + step.option().text() + " contradicts what the job states: " + stated);
    }
}
