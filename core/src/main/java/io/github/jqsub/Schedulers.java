package io.github.jqsub;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.MapMaker;
import com.google.common.collect.Sets;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.Pool;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.Engine;
import io.github.jqsub.engine.Viewer;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.base.SystemTimeline;
import io.github.jqsub.engine.plan.Planner;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.local.LocalAdapter;
import io.github.jqsub.site.Site;
import io.github.jqsub.site.Suitability;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.Transport;
import io.github.jqsub.view.SpoolView;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The way in: connects to schedulers, and plans jobs for sites without one.
 *
 * <p>An address is {@code local}, {@code slurm}, {@code sge}, {@code pbspro}, {@code torque}, {@code loadleveler} or
 * {@code auto}. For a cluster that is reached by SSH, add {@code +ssh://[user@]host[:port]}. Each dialect needs its
 * adapter's module. {@code auto} finds the installed scheduler, and never falls back to {@code local}.
 */
public final class Schedulers {
    private static final Map<Site, Planner> PLANNERS =
            new MapMaker().weakValues().makeMap();

    private Schedulers() {}

    /**
     * Connects with the default settings.
     *
     * @throws IllegalArgumentException if the address is malformed, or its module is missing
     * @throws SchedulerException if that scheduler is not there
     */
    public static Scheduler connect(String address) {
        return builder(address).connect();
    }

    /** Returns a scheduler that runs jobs on this machine, as many at once as its CPUs allow. */
    public static Scheduler local() {
        return connect(LocalAdapter.DIALECT);
    }

    /** Starts a connection to an address. */
    public static Builder builder(String address) {
        Address parsed = Address.parse(address);
        checkArgument(
                parsed.destination().isEmpty() || !parsed.dialect().equals(LocalAdapter.DIALECT),
                "The local scheduler cannot be reached by SSH, got \"%s\"",
                address);
        return new Builder(parsed, parsed.dialect().equals(Adapters.AUTO) ? null : Adapters.named(parsed.dialect()));
    }

    /** Starts a connection through an adapter of the caller's. */
    public static Builder builder(SchedulerAdapter adapter) {
        return new Builder(new Address(adapter.dialect(), Optional.empty(), OptionalInt.empty()), adapter);
    }

    /** Starts a local scheduler that acts as if this machine had this many CPUs. */
    public static Builder localBuilder(int cpus) {
        return builder(new LocalAdapter(cpus));
    }

    /** As {@link #plan(Site, JobSpec)}, for a built-in site by its name. */
    public static Plan plan(String site, JobSpec spec) {
        return plan(site(site), spec);
    }

    /**
     * Returns what submitting a job at a site would do. It needs no scheduler.
     *
     * @throws JobRejectedException if the job cannot run there
     */
    public static Plan plan(Site site, JobSpec spec) {
        return planner(site).plan(spec);
    }

    /** Returns what {@link Scheduler#interactiveCommand(JobSpec, String...)} would at a site. It needs no scheduler. */
    public static List<String> planInteractive(Site site, JobSpec spec, String... command) {
        return planner(site).interactive(spec, List.of(command));
    }

    private static Planner planner(Site site) {
        return PLANNERS.computeIfAbsent(
                site,
                key -> new Planner(
                        Adapters.named(key.dialect()),
                        key,
                        Path.of("").toAbsolutePath().toString(),
                        Transport.local().home(),
                        ZoneId.systemDefault()));
    }

    /** Returns the built-in sites of the modules that are present. */
    public static List<Site> sites() {
        return Adapters.sites();
    }

    /**
     * Returns a built-in site, such as {@code hydra}, whatever the letter case.
     *
     * @throws IllegalArgumentException if no module that is present has it
     */
    public static Site site(String name) {
        return Adapters.site(name)
                .orElseThrow(() -> new IllegalArgumentException(
                        "There is no site \"" + name + "\". The adapter modules that are present have "
                                + Lists.transform(sites(), Site::name) + Adapters.unmerged()));
    }

    /** Reads a site from a properties file, as {@link Site#read} does. */
    public static Site site(Path file) {
        return Site.read(file, Adapters::site);
    }

    /**
     * Returns the site that a connection to an address gets unless it is given one. That is the file in the variable {@code
     * JQSUB_SITE} if it names the address, or else the one that does among the files {@code *.properties} in {@code
     * $XDG_CONFIG_HOME/jqsub}, by default {@code ~/.config/jqsub}. With {@code JQSUB_SITE=none}, no file is read.
     *
     * @param address an address that names its scheduler, which {@code auto} does not
     * @throws SchedulerException if one of those files cannot be read or names no address, or two name this one
     */
    public static Optional<Site> findSite(String address) {
        return SiteSearch.find(Address.parseDefinite(address), System.getenv());
    }

    /** Returns the built-in sites for a job, the best first and those that refuse it last, each with the reason. */
    public static List<Suitability> rank(JobSpec spec) {
        return rank(sites(), spec);
    }

    /** As {@link #rank(JobSpec)}, for these sites. */
    public static List<Suitability> rank(List<Site> sites, JobSpec spec) {
        return Suitability.rank(sites, spec, Schedulers::plan);
    }

    /** The settings of one connection. Not thread-safe. A bad value throws {@link IllegalArgumentException}. */
    public static final class Builder {
        private static final String TAKEN = "An earlier connection owns this %s and closes it, so give %s a new one";

        private static final JobSpec NO_DEFAULTS = JobSpec.command("true");

        private final Address address;
        private final @Nullable SchedulerAdapter adapter;
        private @Nullable Transport transport;
        private @Nullable Timeline timeline;
        private @Nullable Site site;
        private JobSpec defaults = NO_DEFAULTS;
        private List<String> ssh = List.of("ssh");
        private Path directory = Path.of("");
        private Path spool = Path.of(".jqsub");
        private Settings.Packing packing = Settings.Packing.ALL;
        private int maxQueued = Integer.MAX_VALUE;
        private Duration submitInterval = Duration.ZERO;
        private Duration patience = Duration.ofMinutes(3);
        private Duration pollInterval = Duration.ofMillis(30_500);
        private Duration grace = Duration.ofSeconds(60);
        private boolean cancelOnShutdown;
        private @Nullable Pool pool;
        private @Nullable Path staging;

        /** The timelines and logins that earlier connections own, and close. */
        private final Set<Object> taken = Sets.newIdentityHashSet();

        private Builder(Address address, @Nullable SchedulerAdapter adapter) {
            this.address = address;
            this.adapter = adapter;
        }

        /**
         * Places jobs by this profile. By default the {@linkplain Schedulers#findSite site file for the address} applies. Without
         * one, the cluster's queues are read once, when they are needed.
         */
        public Builder withSite(Site site) {
            this.site = requireNonNull(site, "site");
            return this;
        }

        /** Charges the jobs that name no account to this one, in the place of the {@linkplain Site#withAccount site's}. */
        public Builder withAccount(String account) {
            defaults = defaults.withAccount(account);
            return this;
        }

        /** Adds set-up lines that every job runs after the {@linkplain Site#withSetup site's} and before its own. */
        public Builder withSetup(String... lines) {
            defaults = defaults.withSetup(lines);
            return this;
        }

        /** Gives every job a variable. A spec's own value outranks it, and it outranks the {@linkplain Site#withEnvironment site's}. */
        public Builder withEnvironment(String name, String value) {
            defaults = defaults.withEnvironment(name, value);
            return this;
        }

        /** As {@link #withEnvironment(String, String)}, for several. */
        public Builder withEnvironment(Map<String, String> variables) {
            defaults = defaults.withEnvironment(variables);
            return this;
        }

        /**
         * Sets where jobs run unless they say otherwise: by default this program's directory, or over SSH the remote home. In this and
         * every other path on the cluster, a first name {@code ~} stands for the home directory there.
         */
        public Builder withDirectory(Path directory) {
            this.directory = requireNonNull(directory, "directory");
            return this;
        }

        /** Moves the spool from {@code .jqsub} in that directory. The nodes must see it under the same path. */
        public Builder withSpool(Path spool) {
            this.spool = requireNonNull(spool, "spool");
            return this;
        }

        /**
         * Has declared files travel between this folder on this machine and the connection's directory on the cluster. Before jobs are
         * submitted or compared, their {@linkplain JobSpec#withInputs inputs} that the folder has go up, unless they are unchanged or an
         * ancestor writes them. One that any of the jobs writes goes up only if the cluster lacks it. After a success, the {@linkplain
         * JobSpec#withOutputs outputs} come back before {@code await} or {@code onEnd} reports it, and those fail if that does. Files with
         * absolute paths stay where they are.
         *
         * <p>A call is refused if it would replace an input of a job that has not ended, unless it also replaces that job.
         */
        public Builder withStaging(Path folder) {
            checkArgument(
                    Files.isDirectory(folder.toAbsolutePath()), "The folder for staging must exist, got %s", folder);
            staging = folder.toAbsolutePath();
            return this;
        }

        /** Gives each spec a submit command and a native job of its own. */
        public Builder withoutPacking() {
            packing = Settings.Packing.NONE;
            return this;
        }

        /** Packs only jobs that have the same name, so that the scheduler lists each job under its own. */
        public Builder withPackingByName() {
            packing = Settings.Packing.BY_NAME;
            return this;
        }

        /** Keeps at most this many of this connection's jobs in the queue. Submitting more waits for room. */
        public Builder withMaxQueued(int jobs) {
            checkArgument(jobs > 0, "most queued jobs must be positive, got %s", jobs);
            maxQueued = jobs;
            return this;
        }

        /** Leaves at least this long between submit commands. */
        public Builder withSubmitInterval(Duration interval) {
            submitInterval = checked("submit interval", interval);
            return this;
        }

        /** Sets how long a call waits for a scheduler or an SSH host that has gone away; by default 3 minutes. */
        public Builder withPatience(Duration patience) {
            this.patience = checked("patience", patience);
            return this;
        }

        /** Sets the time between status commands; by default just over 30 s. Jobs report their own start and end without them. */
        public Builder withPollInterval(Duration interval) {
            checkArgument(!interval.isZero(), "poll interval must not be zero");
            pollInterval = checked("poll interval", interval);
            return this;
        }

        /** Sets how long a slow file system or history may lag before a vanished job counts as lost; by default a minute. */
        public Builder withGracePeriod(Duration grace) {
            this.grace = checked("grace period", grace);
            return this;
        }

        /** Cancels this connection's jobs if the JVM exits while it is open, as on Ctrl-C. */
        public Builder withCancelOnShutdown() {
            cancelOnShutdown = true;
            return this;
        }

        /** Replaces the word {@code ssh} for an SSH address, as in {@code ("ssh", "-F", "cluster.conf")}. */
        public Builder withSshCommand(String program, String... options) {
            ssh = List.copyOf(Lists.asList(program, options));
            return this;
        }

        /** Reaches the scheduler through this transport instead of the address's. The scheduler closes it. */
        public Builder withTransport(Transport transport) {
            this.transport = requireNonNull(transport, "transport");
            return this;
        }

        /** Runs the engine on another clock, for a simulation. The scheduler closes it. */
        public Builder withTimeline(Timeline timeline) {
            this.timeline = requireNonNull(timeline, "timeline");
            return this;
        }

        private static Duration checked(String field, Duration time) {
            checkArgument(
                    !time.isNegative() && time.toDays() <= 36_500,
                    "%s must be from zero to 100 years, got %s",
                    field,
                    time);
            return time;
        }

        /** As {@link #withPool(Pool)}, for at most this many workers that each ask for these resources. */
        public Builder withPool(ResourceRequest worker, int maxWorkers) {
            return withPool(Pool.of(worker, maxWorkers));
        }

        /**
         * Runs the connection's jobs inside worker jobs, which are submitted as the waiting work needs them. A job that cannot run in
         * a worker goes to the scheduler as ever, and {@link Scheduler#plan} says which way a job goes.
         */
        public Builder withPool(Pool pool) {
            this.pool = requireNonNull(pool, "pool");
            return this;
        }

        /**
         * Connects. The caller closes the scheduler. Each call makes a connection of its own.
         *
         * @throws IllegalStateException if an earlier connection has taken the given timeline or remote transport
         * @throws SchedulerException if that scheduler is not there
         */
        public Scheduler connect() {
            return open(way -> {
                SchedulerAdapter connected = adapter == null ? Adapters.identify(way) : adapter.connect(way);
                return new Engine(
                        settings(connected, way, siteWithDefaults(connected.dialect()), grace, cancelOnShutdown));
            });
        }

        /** The defaults travel in the site, which each batch stores. Another transport may lead anywhere, so no file is for it. */
        private Optional<Site> siteWithDefaults(String dialect) {
            Optional<Site> given = Optional.ofNullable(site)
                    .or(() -> transport != null
                            ? Optional.empty()
                            : SiteSearch.find(
                                    new Address(dialect, address.destination(), address.port()), System.getenv()));
            if (defaults.equals(NO_DEFAULTS)) {
                return given;
            }
            Site all = given.orElseGet(() -> Site.of("this cluster", dialect).withDiscoveredQueues())
                    .withSetup(defaults.setup().toArray(String[]::new))
                    .withEnvironment(defaults.environment());
            return Optional.of(defaults.account().map(all::withAccount).orElse(all));
        }

        /**
         * Opens a read-only view of the spool that {@link #connect} would use. The caller closes it. The address only says on
         * which machine the spool is, since each stored job names its own scheduler.
         */
        public SpoolView view() {
            SchedulerAdapter given = adapter == null ? Adapters.named(LocalAdapter.DIALECT) : adapter;
            // A view stores no verdict, so it need not wait for a better one.
            return open(way -> new Viewer(
                    settings(given, way, Optional.ofNullable(site), Duration.ZERO, false),
                    dialect -> dialect.equals(given.dialect()) ? given : Adapters.named(dialect)));
        }

        private <T> T open(Function<Transport, T> owner) {
            boolean ownsLogin = transport != null && transport.isRemote();
            checkState(!ownsLogin || !taken.contains(transport), TAKEN, "transport", "withTransport");
            checkState(timeline == null || taken.add(timeline), TAKEN, "timeline", "withTimeline");
            if (transport != null) {
                taken.add(transport);
            }
            Transport way = transport != null ? transport : address.open(ssh, patience);
            try {
                return owner.apply(way);
            } catch (RuntimeException e) {
                way.close();
                throw e;
            }
        }

        private Settings settings(
                SchedulerAdapter connected,
                Transport way,
                Optional<Site> site,
                Duration grace,
                boolean cancelOnShutdown) {
            String base = Spool.resolve(way.directory(), directory, way.home());
            return new Settings(
                    connected,
                    way,
                    timeline != null ? timeline : new SystemTimeline(),
                    site,
                    base,
                    Spool.resolve(base, spool, way.home()),
                    packing,
                    maxQueued,
                    submitInterval,
                    patience,
                    pollInterval,
                    grace,
                    cancelOnShutdown,
                    Optional.ofNullable(pool),
                    Optional.ofNullable(staging));
        }
    }
}
