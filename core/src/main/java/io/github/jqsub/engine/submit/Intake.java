package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.BatchFile;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.track.BatchStore;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/** Turns the specs of one call into jobs: it checks them, finds those whose keys are known, and stores the others as a batch. */
public final class Intake {
    private final JobTable table;
    private final BatchStore store;
    private final Sites sites;
    private final KeyedJobs keyed;
    private final BatchWriter writer;
    private final Attacher attacher;

    public Intake(
            JobTable table, BatchStore store, Sites sites, KeyedJobs keyed, BatchWriter writer, Attacher attacher) {
        this.table = table;
        this.store = store;
        this.sites = sites;
        this.keyed = keyed;
        this.writer = writer;
        this.attacher = attacher;
    }

    /** Stores the new jobs, and follows all. */
    public Followed admit(Order order) {
        store(order);
        try {
            return attacher.follow(order.jobsParentsFirst());
        } finally {
            Reference.reachabilityFence(order); // It keeps the parents that have been looked up.
        }
    }

    /** Stores the new jobs. */
    public void store(Order order) {
        order.forEach(position -> findParents(order, order.specs.get(position)));
        while (!tryToStore(order)) {
            LoggerFactory.getLogger(Intake.class)
                    .debug("Another call has taken one of the keys, so they are looked up again");
        }
    }

    private void findParents(Order order, JobSpec spec) {
        if (order.employer == null && WorkerKeys.employer(spec).isPresent()) {
            throw new JobRejectedException(
                    "The key \"" + spec.key().orElseThrow() + "\" has the form that jqsub keeps for workers");
        }
        for (Dependency parent : spec.dependencies()) {
            if (parent.id().isPresent()) {
                order.earlierParents.computeIfAbsent(
                        parent.id().get(), id -> attacher.find(List.of(id)).get(0));
            } else {
                order.positionOf(parent, spec);
            }
        }
    }

    private boolean tryToStore(Order order) {
        KeyIndex.Holders holders = keyed.lookUp(order.specs);
        List<String> site =
                order.employer != null && order.employer.site() != null ? order.employer.site() : sites.fields();
        Map<List<String>, List<String>> copies = new ConcurrentHashMap<>(0);
        Map<String, Integer> firstWithKey = new HashMap<>();

        List<Integer> fresh = new ArrayList<>();
        order.forEach(position -> {
            JobSpec spec = order.specs.get(position);
            order.jobs[position] = null;
            if (spec.key().isPresent() && isKnown(order, position, holders, firstWithKey)) {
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
            return true;
        }
        BatchHeader.Workers workers = order.route == null ? null : order.route.workers();
        if (workers != null) {
            writer.stage(workers.spec(), copies);
        }
        List<JobSpec> specs = Lists.transform(fresh, order.specs::get);
        BatchFile file = new BatchFile(writer.header(specs, site, copies, workers, order.employer), specs);
        order.stored = store.create(file);
        assign(order, order.stored, fresh, firstWithKey);
        return writer.store(order.stored, file, holders);
    }

    /** Returns whether an earlier spec of this call has the key at a position, or a stored job, which it then notes. */
    private boolean isKnown(Order order, int position, KeyIndex.Holders holders, Map<String, Integer> firstWithKey) {
        JobSpec spec = order.specs.get(position);
        String key = spec.key().orElseThrow();
        Integer twin = firstWithKey.get(key);
        if (twin != null) {
            keyed.differences(order.specs.get(twin), spec).ifPresent(words -> {
                throw new JobRejectedException("Two jobs of this call have the key \"" + key + "\": " + words);
            });
            return true;
        }
        order.jobs[position] = keyed.find(spec, holders, order.rerunsFailures).orElse(null);
        return order.jobs[position] != null;
    }

    /** Gives the order its new jobs, and the batch the ids of its parents. */
    private void assign(Order order, Batch batch, List<Integer> fresh, Map<String, Integer> firstWithKey) {
        Iterator<Tracked> made = batch.jobs().iterator();
        synchronized (table) {
            for (int position : fresh) {
                Tracked job = made.next();
                order.jobs[position] = job;
                Placed placed = order.placements[position];
                if (placed != null) {
                    job.tasks().forEach(task -> table.placed(task, placed));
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
                parent.spec()
                        .ifPresent(its -> batch.setParent(
                                its,
                                order.job(order.positionOf(parent, spec))
                                        .orElseThrow()
                                        .id()));
            }
        });
    }
}
