package io.github.jqsub.engine.submit;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.files.InputHistory;
import io.github.jqsub.engine.files.Shipping;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.JournalEntry;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.Lineage;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** Turns the specs of one call into jobs: it checks them, finds those whose keys are known, and stores the others as a batch. */
public final class Intake {
    private final Settings settings;
    private final Spool spool;
    private final JobTable table;
    private final BatchStore store;
    private final RecordReader reader;
    private final Sites sites;
    private final DeclaredFiles files;
    private final Function<Order, Shipping> staging;
    private final KeyedJobs keyed;
    private final BatchWriter writer;
    private final Attacher attacher;

    public Intake(
            Settings settings,
            Spool spool,
            JobTable table,
            BatchStore store,
            RecordReader reader,
            Sites sites,
            DeclaredFiles files,
            Function<Order, Shipping> staging,
            KeyedJobs keyed,
            BatchWriter writer,
            Attacher attacher) {
        this.settings = settings;
        this.spool = spool;
        this.table = table;
        this.store = store;
        this.reader = reader;
        this.sites = sites;
        this.files = files;
        this.staging = staging;
        this.keyed = keyed;
        this.writer = writer;
        this.attacher = attacher;
    }

    /** Stores the jobs whose keys are new, and follows all. */
    public Followed admit(Order order) {
        return admit(order, new OncePerKey(order, keyed, false));
    }

    /** As {@link #admit(Order)}, but a key whose job did not succeed also gets a new one. */
    public Followed admitRerunningFailures(Order order) {
        return admit(order, new OncePerKey(order, keyed, true));
    }

    /** Stores the jobs for which the policy has no stored ones, and follows all. */
    public Followed admit(Order order, KeyPolicy policy) {
        store(order, policy);
        try {
            return attacher.follow(order.jobsParentsFirst());
        } finally {
            Reference.reachabilityFence(order); // It keeps the parents that have been looked up.
        }
    }

    /** Stores the jobs whose keys are new. */
    public void store(Order order) {
        store(order, new OncePerKey(order, keyed, false));
    }

    private void store(Order order, KeyPolicy policy) {
        Inputs inputs = examine(order);
        while (!tryToStore(order, policy, inputs)) {
            LoggerFactory.getLogger(Intake.class)
                    .debug("Another call has taken one of the keys, so they are looked up again");
        }
    }

    /** Finds the parents of a call's jobs, and reads their inputs. */
    public Inputs examine(Order order) {
        BitSet examined = new BitSet();
        order.forEach(position -> {
            findParents(order, order.specs.get(position), examined);
            examined.set(position);
        });
        return new Inputs(
                order,
                DeclaredPath.Base.of(settings),
                files,
                staging.apply(order),
                new InputHistory(spool, table, store, reader));
    }

    private void findParents(Order order, JobSpec spec, BitSet examined) {
        if (order.employer == null && WorkerKeys.employer(spec).isPresent()) {
            throw new JobRejectedException(
                    "The key \"" + spec.key().orElseThrow() + "\" has the form that jqsub keeps for workers");
        }
        for (Dependency parent : spec.dependencies()) {
            order.positionOf(parent, spec)
                    .ifPresentOrElse(
                            // Parents come first, unless their keys lead round in a circle.
                            at -> checkArgument(
                                    examined.get(at),
                                    "%s waits for the %s, and so for itself",
                                    spec.key().orElseGet(spec::toString),
                                    parent),
                            () -> order.earlierParents.computeIfAbsent(parent, key -> stored(parent, spec)));
        }
    }

    private Tracked stored(Dependency parent, JobSpec child) {
        return parent.id()
                .map(id -> attacher.find(List.of(id)).get(0))
                .or(() -> keyed.find(parent.key().orElseThrow()))
                .orElseThrow(() -> new IllegalArgumentException(child + " waits for the key \""
                        + parent.key().orElseThrow() + "\", which is neither in the same submitAll nor in the spool"));
    }

    private boolean tryToStore(Order order, KeyPolicy policy, Inputs inputs) {
        KeyIndex.Holders holders = keyed.lookUp(order.specs);
        policy.review(holders, inputs);
        List<String> site =
                order.employer != null && order.employer.site() != null ? order.employer.site() : sites.fields();
        Map<List<String>, List<String>> copies = new ConcurrentHashMap<>(0);
        Map<String, Integer> firstWithKey = new HashMap<>();
        List<Integer> fresh = new ArrayList<>();
        order.forEach(position -> {
            JobSpec spec = order.specs.get(position);
            order.jobs[position] = null;
            if (spec.key().isPresent() && isKnown(order, position, policy, firstWithKey)) {
                return;
            }
            if (order.placements[position] == null && (order.route == null || !order.route.isPooled(spec))) {
                order.placements[position] =
                        sites.of(site).plannerFor(spec, false).place(spec);
            }
            writer.stage(spec, copies); // A class path that cannot be read is this job's fault alone.
            spec.key().ifPresent(key -> firstWithKey.put(key, position));
            fresh.add(position);
        });
        if (fresh.isEmpty()) {
            inputs.send();
            return true;
        }
        BatchHeader.Workers workers = order.route == null ? null : order.route.workers();
        if (workers != null) {
            writer.stage(workers.spec(), copies);
        }
        policy.makeRoom();
        inputs.send();
        List<JobSpec> specs = Lists.transform(fresh, order.specs::get);
        BatchFile file = new BatchFile(
                writer.header(specs, site, copies, workers, order.employer),
                specs,
                lineage(order, fresh, policy, inputs));
        order.stored = store.create(file);
        assign(order, order.stored, fresh, firstWithKey);
        return writer.store(order.stored, file, holders);
    }

    /** Returns whether an earlier spec of this call has the key at a position, or a stored job, which it then notes. */
    private boolean isKnown(Order order, int position, KeyPolicy policy, Map<String, Integer> firstWithKey) {
        JobSpec spec = order.specs.get(position);
        String key = spec.key().orElseThrow();
        Integer twin = firstWithKey.get(key);
        if (twin != null) {
            keyed.checkTwins(order.specs.get(twin), spec);
            return true;
        }
        order.jobs[position] = policy.jobFor(position).orElse(null);
        return order.jobs[position] != null;
    }

    private Lineage lineage(Order order, List<Integer> fresh, KeyPolicy policy, Inputs inputs) {
        Lineage lineage = new Lineage();
        int index = 0;
        for (int position : fresh) {
            JobSpec spec = order.specs.get(position);
            if (spec.key().isPresent() && !spec.inputs().isEmpty()) {
                lineage.inputs().put(index, inputs.hashesAt(position));
            }
            if (spec.key().isPresent() && spec.array().isPresent()) {
                keep(policy.goodTasks(position), spec, index, lineage);
            }
            index += BatchFile.indices(spec);
        }
        return lineage;
    }

    private void keep(Map<OptionalInt, TrackedJob> good, JobSpec array, int arrayAt, Lineage lineage) {
        for (int task = 0; !good.isEmpty() && task < array.taskCount(); task++) {
            int index = arrayAt + 1 + task;
            Optional.ofNullable(
                            good.get(OptionalInt.of(array.array().orElseThrow().get(task))))
                    .ifPresent(earlier -> lineage.kept()
                            .put(
                                    index,
                                    new Lineage.Kept(
                                            store.runOf(earlier).orElse(earlier).id(),
                                            JournalEntry.Ended.of(
                                                    index,
                                                    JournalEntry.Sequel.FINAL,
                                                    earlier.result().orElseThrow()))));
        }
    }

    /** Gives the order its new jobs, and the batch the ids of its parents. */
    private void assign(Order order, Batch batch, List<Integer> fresh, Map<String, Integer> firstWithKey) {
        Iterator<Tracked> made = batch.jobs().iterator();
        synchronized (table) {
            for (int position : fresh) {
                Tracked job = made.next();
                order.jobs[position] = job;
                Placed placed = order.placements[position];
                for (TrackedJob task : job.tasks()) {
                    if (placed != null && !task.hasEnded()) {
                        table.placed(task, placed);
                    }
                }
            }
        }
        order.forEach(position -> {
            JobSpec spec = order.specs.get(position);
            if (order.jobs[position] == null) {
                order.jobs[position] =
                        order.jobs[requireNonNull(firstWithKey.get(spec.key().orElseThrow()))];
            }
            for (Dependency parent : spec.dependencies()) {
                if (parent.id().isEmpty()) {
                    OptionalInt at = order.positionOf(parent, spec);
                    batch.setParent(
                            parent,
                            (at.isPresent() ? order.job(at.getAsInt()).orElseThrow() : order.earlierParent(parent))
                                    .id());
                }
            }
        });
    }
}
