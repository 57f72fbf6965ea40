package io.github.jqsub.script;

import static com.google.common.collect.ImmutableMap.toImmutableMap;

import com.google.common.base.Suppliers;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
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
import java.util.stream.Stream;

/**
 * What a job's raw options ask for, read as the directives of a script.
 *
 * @param resources the spec's request, with what the raw options state where it states nothing
 * @param replaced the kinds of directive that they so state
 */
public record RawOptions(ResourceRequest resources, Set<Setting> replaced) {
    /** The options that a dialect can read, and what they say together. */
    private record Read(List<Line> lines, Optional<Settings> draft) {
        /** The jobs of a program tend to have the same options, whatever else differs. A program without any never loads this. */
        static final LoadingCache<Map.Entry<ScriptDialect, List<String>>, Read> KNOWN = CacheBuilder.newBuilder()
                .maximumSize(256)
                .build(CacheLoader.from(key -> Read.of(key.getKey(), key.getValue())));

        static Read of(ScriptDialect reader, List<String> texts) {
            List<Line> lines = texts.stream()
                    .map(text -> new Line("", RAW, text))
                    .filter(line -> read(reader, List.of(line)).isPresent())
                    .toList();
            return new Read(lines, read(reader, lines));
        }
    }

    /** The number of a line that is a raw option, which tells it from a script's. */
    private static final int RAW = 2;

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
        if (spec.options().isEmpty()) {
            return new RawOptions(spec.resources(), Set.of());
        }
        Set<Setting> replaced = EnumSet.noneOf(Setting.class);
        Optional<Origin> own = spec.origin().filter(origin -> origin.isOf(dialect));
        List<String> kept = own.map(origin -> origin.get(Aspect.KEPT)).orElse(List.of());
        List<String> texts = spec.options().stream()
                .filter(option -> option.isRaw() && option.dialect().equals(dialect))
                .map(NativeOption::value)
                .filter(text -> !kept.contains(text))
                .toList();
        ScriptDialect reader = texts.isEmpty() ? null : DIALECTS.get().get(dialect);
        if (reader == null) {
            return new RawOptions(spec.resources(), replaced);
        }
        Read raw = Read.KNOWN.getUnchecked(Map.entry(reader, texts));
        List<Line> lines = raw.lines();
        ResourceRequest resources = raw.draft()
                .filter(draft -> draft.aspects.containsKey(Aspect.DIRECTIVES))
                .map(draft -> rest(
                        own.filter(Origin::statesAllocation)
                                .map(origin -> withScript(spec, origin, reader, lines, replaced))
                                .orElseGet(() -> allocation(spec, draft, replaced)),
                        draft,
                        replaced))
                .orElse(spec.resources());
        return new RawOptions(resources, replaced);
    }

    /** Returns whether a raw option of a job, or a directive of its site, names an account. */
    public static boolean namesAccount(JobSpec spec, Site site) {
        List<String> texts = Stream.concat(
                        site.directives().stream(),
                        spec.options().stream()
                                .filter(option ->
                                        option.isRaw() && option.dialect().equals(site.dialect()))
                                .map(NativeOption::value))
                .toList();
        ScriptDialect reader = texts.isEmpty() ? null : DIALECTS.get().get(site.dialect());
        return reader != null
                && Read.KNOWN
                        .getUnchecked(Map.entry(reader, texts))
                        .draft()
                        .filter(draft -> draft.steps.containsKey(Part.ACCOUNT))
                        .isPresent();
    }

    private static Optional<Settings> read(ScriptDialect reader, List<Line> lines) {
        Settings draft = new Settings(new Source("", ""));
        try {
            reader.read(lines, draft);
            return Optional.of(draft);
        } catch (MalformedScriptException e) {
            return Optional.empty();
        }
    }

    /** Reads the options as further directives of a script on its own scheduler. They may complete its own, but replace none. */
    private static JobSpec withScript(
            JobSpec spec, Origin origin, ScriptDialect reader, List<Line> raw, Set<Setting> replaced) {
        List<Line> own = Stream.of(Aspect.LAYOUT, Aspect.CHUNKS, Aspect.MEMORY, Aspect.KEPT)
                .flatMap(aspect -> origin.get(aspect).stream())
                .distinct()
                .map(text -> new Line("", 1, text))
                .toList();
        Settings both = read(reader, Stream.concat(own.stream(), raw.stream()).toList())
                .orElseThrow(() -> contradiction(
                        String.join(" ", Lists.transform(raw, Line::text)),
                        String.join(" ", Lists.transform(own, Line::text))));
        both.replacing.forEach((earlier, later) -> {
            if (earlier.line().number() != RAW
                    && later.line().number() == RAW
                    && !earlier.value().equals(later.value())) {
                throw contradiction(later.text(), earlier.text());
            }
        });
        ResourceRequest all = withTimesOf(spec.resources(), both.resources());
        if (read(reader, own).map(alone -> withTimesOf(all, alone.resources())).equals(Optional.of(all))) {
            return spec;
        }
        replaced.add(Setting.MEMORY);
        return spec.withResources(all);
    }

    private static ResourceRequest withTimesOf(ResourceRequest stated, ResourceRequest request) {
        ResourceRequest timed = stated.wallTime().map(request::withWallTime).orElse(request);
        return stated.cpuTime().map(timed::withCpuTime).orElse(timed);
    }

    private static JobSpec allocation(JobSpec spec, Settings draft, Set<Setting> replaced) {
        JobSpec merged = spec.withResources(cpus(spec.resources(), draft, replaced));
        merged = take(merged, draft, Part.MEMORY, job -> job.resources().totalMemory(), Setting.MEMORY, replaced);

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
        return merged;
    }

    private static ResourceRequest rest(JobSpec spec, Settings draft, Set<Setting> replaced) {
        JobSpec merged = take(
                spec,
                draft,
                Part.WALL_TIME,
                job -> job.resources().wallTime().map(RawOptions::inWholeMinutes),
                Setting.WALL_TIME,
                replaced);
        // These two are only checked. Sites' rules know a raw queue, and a default account is left out beforehand.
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

    /** Some schedulers count no seconds. */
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
                throw contradiction(step.option().text(), stated);
            }
            return stated;
        }
        replaced.add(Setting.CPUS);
        raw = withTimesOf(stated, raw);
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
                || draft.approximate.contains(step.option())
                || (draft.kept.contains(new Settings.Kept(step.option(), true)) && !setsCpus(draft, step.option()))) {
            return spec;
        }
        JobSpec changed = step.apply(spec);
        Optional<?> stated = value.apply(spec);
        if (stated.isEmpty()) {
            replaced.add(setting);
            return changed;
        } else if (value.apply(changed).filter(raw -> !raw.equals(stated.get())).isPresent()) {
            throw contradiction(step.option().text(), stated.get());
        }
        return spec;
    }

    private static boolean setsCpus(Settings draft, Option option) {
        Settings.Step cpus = draft.steps.get(Part.CPUS);
        return cpus != null && cpus.option().equals(option);
    }

    private static JobRejectedException contradiction(String raw, Object stated) {
        return new JobRejectedException("The raw option " + raw + " contradicts what the job states: " + stated);
    }
}
