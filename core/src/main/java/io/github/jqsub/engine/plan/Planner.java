package io.github.jqsub.engine.plan;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Verification;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.JobCommands;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.launch.Jvm;
import io.github.jqsub.engine.launch.OwnScript;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.format.Times;
import io.github.jqsub.script.RawOptions;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Places jobs at a site and writes them in its dialect. It runs no command. */
public final class Planner {
    private static final int CACHED = 1024;

    private final SchedulerAdapter adapter;
    private final Site site;
    private final String directory;
    private final String home;
    private final ZoneId zone;
    private final Map<List<Object>, Placed> cache = new ConcurrentHashMap<>();

    /** Makes one for jobs that run in {@code directory} unless they name another. */
    public Planner(SchedulerAdapter adapter, Site site, String directory, String home, ZoneId zone) {
        checkArgument(site.dialect().equals(adapter.dialect()), "The site %s does not run %s", site, adapter.dialect());
        this.adapter = adapter;
        this.site = site;
        this.directory = directory;
        this.home = home;
        this.zone = zone;
    }

    public Site site() {
        return site;
    }

    public Placed place(JobSpec spec) {
        List<Object> needs = List.of(
                spec.resources(),
                spec.queue(),
                spec.account(),
                spec.options(),
                spec.mail(),
                spec.startTime(),
                spec.isRerunnable(),
                spec.inheritsEnvironment(),
                spec.warningBefore(),
                spec.origin());
        Placed placed = cache.get(needs);
        if (placed == null) {
            RawOptions raw = RawOptions.of(spec, adapter.dialect());
            JobSpec charged = charged(spec);
            placed = describe(charged, placement(charged, raw), raw.resources());
            if (cache.size() >= CACHED) {
                cache.clear();
            }
            cache.put(needs, placed);
        }
        return placed;
    }

    /** Returns a spec with the site's account, unless it names one in any way, or the scheduler has none. */
    JobSpec charged(JobSpec spec) {
        return site.account()
                .filter(account -> spec.account().isEmpty()
                        && !Settings.isEmbedded(adapter)
                        && !RawOptions.namesAccount(spec, site))
                .map(spec::withAccount)
                .orElse(spec);
    }

    /** Raw options count in the choice of queue. They do not make a job one that jqsub starts through a launcher. */
    private Placement placement(JobSpec spec, RawOptions raw) {
        if (raw.replaced().isEmpty()) {
            return OwnScript.place(site, spec, spec.resources());
        }
        Placement placement = OwnScript.place(site, spec, raw.resources());
        if (raw.replaced().contains(Setting.CPUS)) {
            placement = placement.withResources(raw.resources()
                    .wallTime()
                    .map(spec.resources()::withWallTime)
                    .orElse(spec.resources()));
        }
        for (Setting setting : raw.replaced()) {
            placement = placement.omitting(setting);
        }
        return placement.withNote("With its raw options, the job asks for " + raw.resources() + ".");
    }

    private Placed describe(JobSpec spec, Placement placement, ResourceRequest allocated) {
        Request request = new Request(spec, site, placement, JobFiles.directory(spec, directory, home), zone);
        spec.origin().ifPresent(origin -> OwnScript.checkDependencies(origin, adapter.dialect()));
        Request rest = request.ownScript()
                .map(origin -> OwnScript.rest(request, origin))
                .orElse(request);
        Directives directives = new Directives(adapter.dialect(), rest.placement());
        List<String> raw = new ArrayList<>(placement.directives());
        for (NativeOption option : spec.options()) {
            boolean applies = option.dialect().equals(adapter.dialect())
                    || spec.origin()
                            .filter(origin -> OwnScript.shares(origin, adapter.dialect(), option.value()))
                            .isPresent();
            if (!applies && !option.isRaw()) {
                throw JobRejectedException.unsupported(
                        adapter.dialect(), "the " + option.dialect() + " option " + option.name(), option.value());
            } else if (!applies) {
                directives.note(
                        "The option " + option.value() + " is for " + option.dialect() + ", and does not apply here.");
            } else if (option.isRaw()) {
                raw.add(option.value());
            }
        }
        checkWarning(spec, placement.wallTime());
        adapter.describe(rest, directives);
        request.ownScript().stream()
                .flatMap(OwnScript::directives)
                .filter(line -> !raw.contains(line))
                .forEach(directives::add);
        raw.forEach(directives::add);
        return new Placed(request, directives.lines(), directives.notes(), allocated);
    }

    /** Refuses a time warning that a job with this limit cannot have. */
    public static void checkWarning(JobSpec spec, Optional<Duration> wallTime) {
        spec.warningBefore().ifPresent(warning -> {
            Duration limit = wallTime.orElseThrow(() -> new JobRejectedException(
                    "A warning " + Times.clock(warning) + " before the end needs a wall time, and the job has none"));
            if (warning.compareTo(limit) >= 0) {
                throw new JobRejectedException("The warning time (" + Times.clock(warning)
                        + ") must be less than the wall time (" + Times.clock(limit) + ")");
            }
        });
    }

    /** As {@link #plan(JobSpec)}, with more notes, and with what asks the cluster why its nodes may not submit. */
    public Plan plan(JobSpec spec, List<String> notes, Supplier<Optional<String>> ask) {
        Placed placed = place(spec);
        return new JobPlan(adapter, placed.withNotes(notes), placed.requestFor(spec, directory, home), ask);
    }

    /** Returns the plan of a job that runs inside a worker: the worker's queue, and the job's commands. */
    public Plan planInWorker(JobSpec spec, JobSpec worker, List<String> notes) {
        checkWarning(spec, spec.resources().wallTime());
        return new PooledPlan(
                new JobPlan(
                        adapter, place(worker).withNotes(notes), place(worker).requestFor(worker, directory, home)),
                spec.resources(),
                new JobCommands(adapter, place(worker).requestFor(spec, directory, home), Jvm.Start::here));
    }

    /** Returns what submitting the job would do. */
    public Plan plan(JobSpec spec) {
        return jobPlan(spec);
    }

    private JobPlan jobPlan(JobSpec spec) {
        Placed placed = place(spec);
        return new JobPlan(adapter, placed, placed.requestFor(spec, directory, home));
    }

    public Verification verify(JobSpec spec, Transport transport) {
        JobPlan plan = jobPlan(spec);
        return adapter.verify(transport, plan.submission(), plan.script());
    }

    /** Returns the command line that runs {@code command}, or a shell if that is empty, on the caller's terminal. */
    public List<String> interactive(JobSpec spec, List<String> command) {
        refuse(!spec.environment().isEmpty() || !spec.inheritsEnvironment(), "an environment of its own");
        refuse(!spec.setup().isEmpty(), "set-up lines");
        refuse(!spec.prefix().isEmpty() || !spec.supervisor().isEmpty(), "a prefix or supervisor");
        refuse(spec.stdin().or(spec::stdout).or(spec::stderr).isPresent(), "files for its input or output");
        refuse(spec.array().isPresent(), "an array");
        refuse(spec.isHeld() || !spec.dependencies().isEmpty(), "a hold or a dependency");
        refuse(spec.key().isPresent() || spec.retry().isPresent(), "a key or a retry");
        refuse(spec.warningBefore().isPresent(), "a time warning");
        Placed placed = describe(charged(spec), site.placeInteractive(charged(spec)), spec.resources());
        return adapter.interactive(placed.request(), placed.directives(), command);
    }

    private static void refuse(boolean applies, String what) {
        if (applies) {
            throw new JobRejectedException("An interactive job cannot have " + what);
        }
    }
}
