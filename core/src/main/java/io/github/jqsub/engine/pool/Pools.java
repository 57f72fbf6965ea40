package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.Retry;
import io.github.jqsub.engine.plan.Planner;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.SpecCodec;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.TaskHost;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Placement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The pools that a connection follows: its own if it has one, its farms, and those of earlier drivers' jobs. */
public final class Pools {
    private final PoolParts parts;
    private final Sites sites;
    private final Supplier<String> environment;

    // The lock of the table guards these.
    private final Map<String, WorkerPool> pools = new HashMap<>();
    private String ownToken = "";

    private volatile BatchHeader.@Nullable Workers own;

    /** Makes them, given the name of the variables that this driver's jobs inherit. */
    public Pools(PoolParts parts, Sites sites, Supplier<String> environment) {
        this.parts = parts;
        this.sites = sites;
        this.environment = environment;
    }

    /** Returns what runs the tasks of a batch that has workers. */
    public TaskHost host(Batch batch) {
        return new PooledBatch(parts, batch, this::pool);
    }

    private WorkerPool pool(BatchHeader batch) {
        synchronized (parts.table()) {
            return pools.computeIfAbsent(
                    batch.pool().orElseThrow(), token -> new WorkerPool(parts, batch, this::forget));
        }
    }

    /** The next tasks get a new pool, so that the files of this one can be cleared. */
    private void forget(WorkerPool pool) {
        synchronized (parts.table()) {
            if (!pool.isWoken() && pools.remove(pool.token(), pool) && ownToken.equals(pool.token())) {
                ownToken = "";
            }
        }
    }

    /** Under the lock: notes that a job has changed which may be a worker. */
    public void statusChanged(TrackedJob job) {
        if (!pools.isEmpty() && job.array() != null) {
            WorkerKeys.employer(job.spec()).map(pools::get).ifPresent(WorkerPool::poke);
        }
    }

    /** Returns the way into the connection's own pool, if it has one. */
    public Optional<Order.Route> route() {
        return ownWorkers().map(workers -> route(workers, () -> workers.named(ownToken(workers))));
    }

    /** Returns the way into a new farm. */
    public Order.Route route(FarmPlan farm) {
        BatchHeader.Workers workers = sized(farm.worker(), farm.workers(), "", Duration.ofMinutes(1));
        return route(workers, () -> workers);
    }

    private static Order.Route route(BatchHeader.Workers workers, Supplier<BatchHeader.Workers> naming) {
        return new Order.Route() {
            @Override
            public boolean isPooled(JobSpec spec) {
                boolean isPooled =
                        Routing.obstacle(spec, spec.resources(), workers).isEmpty();
                if (isPooled) {
                    Planner.checkWarning(spec, spec.resources().wallTime());
                }
                return isPooled;
            }

            @Override
            public BatchHeader.Workers workers() {
                return naming.get();
            }
        };
    }

    /**
     * Returns the token of the connection's pool. Programs whose workers would be the same use one pool while that has workers, so
     * that one which is started again keeps to the maximum. A file that is named after the workers says which pool was the last.
     */
    private String ownToken(BatchHeader.Workers workers) {
        synchronized (parts.table()) {
            if (!ownToken.isEmpty()) {
                return ownToken;
            }
        }
        String identity = List.of(
                        SpecCodec.encode(workers.spec(), parent -> ""),
                        workers.most(),
                        workers.idleSeconds(),
                        workers.queue(),
                        workers.size(),
                        parts.settings().adapter().dialect(),
                        environment.get(),
                        sites.fields())
                .toString();
        String file = parts.spool().lastPools() + "/"
                + Hashing.sha256().hashString(identity, UTF_8).toString().substring(0, 32);
        Optional<String> last =
                parts.spool().files.read(file).filter(Spool::isToken).filter(parts.hiring()::hasWorkers);
        String token;
        synchronized (parts.table()) {
            if (!ownToken.isEmpty()) {
                return ownToken;
            }
            ownToken = last.orElseGet(Spool::newToken);
            token = ownToken;
        }
        if (last.isEmpty()) {
            parts.spool().make(List.of(parts.spool().lastPools()));
            parts.spool().files.write(file, token);
        }
        return token;
    }

    private Optional<BatchHeader.Workers> ownWorkers() {
        return parts.settings().pool().map(pool -> {
            BatchHeader.Workers known = own;
            if (known == null) {
                JobSpec spec = JobSpec.of(Hiring.start())
                        .withName("pool")
                        .withResources(pool.worker())
                        .withOptions(pool.options().toArray(NativeOption[]::new));
                spec = pool.queue().map(spec::withQueue).orElse(spec);
                spec = pool.account().map(spec::withAccount).orElse(spec);
                known = sized(sites.charged(spec), pool.maxWorkers(), "own", pool.idleTime());
                own = known;
            }
            return known;
        });
    }

    /** Places a worker, and so refuses one that fits no queue. A pool must know all that the queue gives a worker, and reads the queues for that. */
    private BatchHeader.Workers sized(JobSpec worker, int most, String token, Duration idleTime) {
        Placement placement = sites.plannerFor(worker, !token.isEmpty())
                .place(worker)
                .request()
                .placement();
        BatchHeader.Size asked = BatchHeader.Size.of(worker.resources());
        List<NodeKind> nodes = worker.resources().isExclusive()
                ? placement.queue().map(QueueInfo::nodes).orElse(List.of())
                : List.of();
        int cpus = asked.cpus() > 0
                ? asked.cpus()
                : nodes.stream().mapToInt(NodeKind::cpus).min().orElse(0);
        long mib = asked.mib() > 0 || token.isEmpty()
                ? asked.mib()
                : placement
                        .queue()
                        .flatMap(QueueInfo::defaultMemoryPerCpu)
                        .map(each -> each.toMib() * cpus)
                        .orElseGet(() -> nodes.stream()
                                .mapToLong(
                                        kind -> kind.memory().map(Memory::toMib).orElse(0L))
                                .min()
                                .orElse(0));
        return new BatchHeader.Workers(
                worker,
                most,
                token,
                idleTime.toSeconds(),
                placement.queueName().orElse(""),
                new BatchHeader.Size(
                        cpus,
                        mib,
                        asked.gpus(),
                        placement.wallTime().map(Times::seconds).orElse(0L)));
    }

    /** Returns what submitting a job would do. */
    public Plan plan(JobSpec spec) {
        Planner planner = sites.planner();
        return ownWorkers()
                .<Plan>map(
                        workers -> Routing.obstacle(spec, spec.resources(), workers)
                                .map(why -> planner.plan(
                                        spec,
                                        List.of("The job does not run in the pool, since " + why + "."
                                                + (spec.dependencies().isEmpty()
                                                        ? ""
                                                        : " If a parent runs in the pool, the job starts only while a program follows it.")
                                                + (spec.retry()
                                                                .filter(Retry::continues)
                                                                .isPresent()
                                                        ? " A child that runs in the pool needs a program to start its workers."
                                                        : "")),
                                        sites::whyNodesCannotSubmit))
                                .orElseGet(
                                        () -> planner.planInWorker(
                                                spec,
                                                workers.spec(),
                                                List.of(
                                                        "The job runs in a worker of the pool, which has "
                                                                + parts.settings()
                                                                        .pool()
                                                                        .orElseThrow() + ".",
                                                        "Once it is submitted, it runs without this program for as long as a worker lives. New workers, retries and the tasks of a dead worker wait until a program attaches the jobs or submits their keys."))))
                .orElseGet(() -> planner.plan(spec, List.of(), sites::whyNodesCannotSubmit));
    }

    /** Sees to it that the tasks which are left have workers, and that other workers end. */
    public void leave() {
        List<WorkerPool> all;
        synchronized (parts.table()) {
            all = List.copyOf(pools.values());
        }
        all.forEach(WorkerPool::leave);
    }
}
