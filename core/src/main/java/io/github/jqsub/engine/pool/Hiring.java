package io.github.jqsub.engine.pool;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Program;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.Placed;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.spool.WorkerKeys;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.submit.Attacher;
import io.github.jqsub.engine.submit.Followed;
import io.github.jqsub.engine.submit.Intake;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.submit.SubmitQueue;
import io.github.jqsub.engine.track.BatchStore;
import io.github.jqsub.engine.track.RecordReader;
import io.github.jqsub.shell.ShellText;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Submits workers. They come in rounds, each an array with a key, so that two drivers cannot both submit one. No lock is held here. */
public final class Hiring {
    /** The variable of a worker that names its pool's directory. */
    static final String DIRECTORY = "JQSUB_POOL";

    private static final Supplier<Program> START =
            Suppliers.memoize(() -> new Program.Bash(ShellText.read("worker-start.bash")));
    private static final Supplier<String> WORKER = Suppliers.memoize(() -> ShellText.read("worker.bash"));

    private final Settings settings;
    private final Spool spool;
    private final KeyIndex keys;
    private final BatchStore store;
    private final RecordReader reader;
    private final Sites sites;
    private final Intake intake;
    private final Attacher attacher;
    private final SubmitQueue queue;

    public Hiring(
            Settings settings,
            Spool spool,
            KeyIndex keys,
            BatchStore store,
            RecordReader reader,
            Sites sites,
            Intake intake,
            Attacher attacher,
            SubmitQueue queue) {
        this.settings = settings;
        this.spool = spool;
        this.keys = keys;
        this.store = store;
        this.reader = reader;
        this.sites = sites;
        this.intake = intake;
        this.attacher = attacher;
        this.queue = queue;
    }

    /** Returns the program of a worker that runs commands. */
    static Program start() {
        return START.get();
    }

    /** Returns what a batch's site makes of its workers. */
    Placed place(BatchHeader batch) {
        JobSpec worker = requireNonNull(batch.workers()).spec();
        return sites.of(batch.site()).plannerFor(worker, false).place(worker);
    }

    /** Returns a round of a pool's workers, if any driver has stored it. */
    Optional<Tracked> stored(String pool, int round) {
        String key = WorkerKeys.of(pool, round);
        return keys.lookUp(List.of(key))
                .of(key)
                .map(id -> store.find(id)
                        .orElseThrow(() -> new JobRejectedException(
                                "The files of the workers " + id + " are missing from " + spool.batch(id.token()))));
    }

    /** Returns whether a pool has workers that are not known to have ended. */
    boolean hasWorkers(String pool) {
        try {
            for (int round = 0; ; round++) {
                Optional<Tracked> workers = stored(pool, round);
                if (workers.isEmpty()) {
                    return false;
                }
                reader.readUnfollowed(workers.get().batch());
                if (!workers.get().hasEnded()) {
                    return true;
                }
            }
        } catch (JobRejectedException damaged) {
            return false;
        }
    }

    /** Stores a round of this many workers, unless another driver comes first, and returns it. They inherit the variables of the employer. */
    Tracked store(BatchHeader employer, int round, int count) {
        String pool = employer.pool().orElseThrow();
        Optional<Tracked> known = stored(pool, round);
        if (known.isPresent()) {
            return known.get();
        }
        BatchHeader.Workers workers = requireNonNull(employer.workers());
        JobSpec spec = workers.spec();
        if (!(spec.program() instanceof Program.Java)) {
            // The script must be the one that this release writes blocks for.
            spec = spec.withProgram(start());
            String script = spool.pool(pool) + "/worker." + round;
            spool.publish(
                    script,
                    script + "." + Spool.newToken(),
                    draft -> spool.files.write(draft, settings.isSimulated() ? "" : WORKER.get()));
        }
        BatchHeader.Size size = workers.size();
        Order order = new Order(List.of(spec.withKey(WorkerKeys.of(pool, round))
                        .asArray(1, count)
                        .withEnvironment(Map.of(
                                DIRECTORY,
                                spool.pool(pool),
                                "JQSUB_POOL_ROUND",
                                Integer.toString(round),
                                "JQSUB_POOL_CPUS",
                                spec.resources().isExclusive() ? "" : Integer.toString(size.cpus()),
                                "JQSUB_POOL_LEAST_CPUS",
                                workers.isFarm() ? "0" : Integer.toString(size.cpus()),
                                "JQSUB_POOL_MIB",
                                size.mib() == 0 ? "" : Long.toString(size.mib()),
                                "JQSUB_POOL_GPUS",
                                Integer.toString(size.gpus()),
                                "JQSUB_POOL_IDLE",
                                Long.toString(workers.idleSeconds()),
                                "JQSUB_POOL_IS_FARM",
                                workers.isFarm() ? "1" : "",
                                "JQSUB_POOL_LAG",
                                settings.adapter().traits().signalLag().isZero() ? "" : "1"))))
                .workingFor(employer);
        try {
            intake.store(order);
            return order.jobs().get(0);
        } catch (JobRejectedException e) {
            return stored(pool, round).orElseThrow(() -> e);
        }
    }

    boolean isRoomShort() {
        return queue.isRoomShort();
    }

    Followed follow(Tracked round) {
        return attacher.follow(List.of(round));
    }

    /** Has the scheduler given those of the followed workers that it does not have. A caller who {@code waits} does so for the first of them. */
    void submit(Followed workers, boolean waits) {
        if (waits) {
            queue.submitUntilOneIsIn(workers);
        } else {
            queue.submitLater(workers);
        }
    }
}
