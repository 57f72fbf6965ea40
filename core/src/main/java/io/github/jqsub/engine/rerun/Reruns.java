package io.github.jqsub.engine.rerun;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.files.DeclaredFiles;
import io.github.jqsub.engine.launch.DeclaredPath;
import io.github.jqsub.engine.spool.KeyIndex;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.submit.Followed;
import io.github.jqsub.engine.submit.Inputs;
import io.github.jqsub.engine.submit.Intake;
import io.github.jqsub.engine.submit.KeyPolicy;
import io.github.jqsub.engine.submit.KeyedJobs;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.track.BatchStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Runs again what is outdated, says what that would be, and frees keys. */
public final class Reruns {
    private static final int MOST_NAMED = 20;

    private final Settings settings;
    private final JobTable table;
    private final KeyIndex keys;
    private final BatchStore store;
    private final DeclaredFiles files;
    private final KeyedJobs keyed;
    private final Intake intake;
    private final EarlierJobs earlier;

    public Reruns(
            Settings settings,
            JobTable table,
            KeyIndex keys,
            BatchStore store,
            DeclaredFiles files,
            KeyedJobs keyed,
            Intake intake,
            EarlierJobs earlier) {
        this.settings = settings;
        this.table = table;
        this.keys = keys;
        this.store = store;
        this.files = files;
        this.keyed = keyed;
        this.intake = intake;
        this.earlier = earlier;
    }

    /** Returns an order for specs that all have keys. */
    public static Order order(List<JobSpec> specs) {
        specs.forEach(spec ->
                checkArgument(spec.key().isPresent(), "Only a job with a key can be brought up to date, got %s", spec));
        return new Order(specs).replacingOutdated();
    }

    private Map<Integer, Step> decide(
            Order order, KeyIndex.Holders holders, Inputs inputs, Consumer<List<Tracked>> refresh) {
        Map<Integer, Tracked> stored = new LinkedHashMap<>();
        order.forEach(position -> keyed.find(order.specs().get(position).key().orElseThrow(), holders)
                .ifPresent(job -> stored.put(position, job)));
        refresh.accept(stored.values().stream().filter(job -> !job.hasEnded()).toList());
        return new Review(order, inputs, DeclaredPath.Base.of(settings), table, store, keyed).decide(stored, files);
    }

    /** Returns what would be done, given what finds out how the stored jobs stand that have not ended. */
    public List<Rerun> plan(Order order, Consumer<List<Tracked>> refresh) {
        Inputs inputs = intake.examine(order);
        Map<Integer, Step> steps = decide(order, keyed.lookUp(order.specs()), inputs, refresh);
        return IntStream.range(0, order.specs().size())
                .mapToObj(position -> requireNonNull(steps.get(position))
                        .describe(order.specs().get(position)))
                .toList();
    }

    /** Stores the jobs that must run, and follows all. */
    public Followed admit(Order order) {
        List<Followed> resumed = new ArrayList<>();
        try {
            return Followed.concat(resumed, intake.admit(order, new UpToDate(order, resumed)));
        } catch (RuntimeException e) {
            resumed.forEach(earlier::leave);
            throw e;
        }
    }

    private final class UpToDate implements KeyPolicy {
        private final Order order;
        private final List<Followed> resumed;
        private Map<Integer, Step> steps = Map.of();

        UpToDate(Order order, List<Followed> resumed) {
            this.order = order;
            this.resumed = resumed;
        }

        @Override
        public void review(KeyIndex.Holders holders, Inputs inputs) {
            steps = decide(order, holders, inputs, jobs -> earlier.refresh(jobs, resumed::add));
            List<String> refused = new ArrayList<>();
            order.forEach(position -> {
                Step step = stepAt(position);
                if (step.action() == Rerun.Action.REFUSE) {
                    refused.add(line(order.specs().get(position).key().orElseThrow(), step, step.reason()));
                }
            });
            if (!refused.isEmpty()) {
                throw refusal(refused.stream().limit(MOST_NAMED).collect(joining())
                        + (refused.size() > MOST_NAMED ? "\n  and " + (refused.size() - MOST_NAMED) + " more" : ""));
            }
        }

        /** Returns the steps that replace a job, parents first. */
        private List<Step> replacements() {
            Set<Step> some = new LinkedHashSet<>();
            order.forEach(position -> Optional.of(stepAt(position))
                    .filter(step -> step.action() == Rerun.Action.REPLACE)
                    .ifPresent(some::add));
            return List.copyOf(some);
        }

        private Step stepAt(int position) {
            return requireNonNull(steps.get(position));
        }

        @Override
        public Optional<Tracked> jobFor(int position) {
            return stepAt(position).stored().filter(job -> stepAt(position).action() == Rerun.Action.KEEP);
        }

        @Override
        public Map<OptionalInt, TrackedJob> goodTasks(int position) {
            return stepAt(position).good();
        }

        @Override
        public void makeRoom() {
            Map<Tracked, Step> replaced =
                    Maps.uniqueIndex(replacements(), step -> step.stored().orElseThrow());
            earlier.withdraw(List.copyOf(replaced.keySet())).map(replaced::get).ifPresent(step -> {
                throw refusal(line(
                        step.stored().orElseThrow().spec().key().orElseThrow(),
                        step,
                        Review.whileRunning(step.reason())));
            });
        }
    }

    private static String line(String key, Step step, String reason) {
        return "\n  " + key + step.stored().map(job -> " (" + job.id() + ")").orElse("") + ": " + reason + ".";
    }

    private static JobRejectedException refusal(String lines) {
        return new JobRejectedException("Nothing was submitted, since these keys cannot run again now:" + lines);
    }

    /** Frees a key, and returns whether any job had it. */
    public boolean forget(String key) {
        Optional<Tracked> stored = keyed.find(key);
        stored.ifPresent(job -> {
            earlier.refresh(job.hasEnded() ? List.of() : List.of(job), earlier::leave);
            if (!job.hasEnded()) {
                throw new JobRejectedException("The key \"" + key + "\" cannot be forgotten, since its job " + job
                        + " has not ended. Cancel it, or wait for its end.");
            }
            keys.forget(job.batch().header(), job.id());
        });
        return stored.isPresent();
    }
}
