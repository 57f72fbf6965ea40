package io.github.jqsub.engine;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.pool.FarmPlan;
import io.github.jqsub.engine.pool.Pools;
import io.github.jqsub.engine.rerun.Reruns;
import io.github.jqsub.engine.state.Tracked;
import io.github.jqsub.engine.submit.Attacher;
import io.github.jqsub.engine.submit.Followed;
import io.github.jqsub.engine.submit.Intake;
import io.github.jqsub.engine.submit.Order;
import io.github.jqsub.engine.submit.SubmitQueue;
import io.github.jqsub.engine.submit.WaitingCalls;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The calls by which jobs come to be followed, each of which returns once the scheduler has them. */
final class Submitter {
    private final Lifetime lifetime;
    private final Pools pools;
    private final Intake intake;
    private final Reruns reruns;
    private final Attacher attacher;
    private final SubmitQueue queue;
    private final WaitingCalls waiting;

    public Submitter(
            Lifetime lifetime,
            Pools pools,
            Intake intake,
            Reruns reruns,
            Attacher attacher,
            SubmitQueue queue,
            WaitingCalls waiting) {
        this.lifetime = lifetime;
        this.pools = pools;
        this.intake = intake;
        this.reruns = reruns;
        this.attacher = attacher;
        this.queue = queue;
        this.waiting = waiting;
    }

    List<Tracked> submitAll(List<JobSpec> specs) {
        return specs.size() == 1 && waiting.isCrowdedFor(specs.get(0))
                ? List.of(waiting.submitAndWait(specs.get(0)))
                : submit(new Order(specs).into(ownPool()));
    }

    CompletableFuture<Job> submitAsync(JobSpec spec) {
        return waiting.submit(spec);
    }

    /** Submits the workers for these tasks.  */
    List<Tracked> farm(List<JobSpec> tasks, FarmPlan plan) {
        lifetime.checkOpen();
        return submit(new Order(tasks).into(Optional.of(pools.route(plan))));
    }

    Tracked resubmit(JobSpec spec) {
        return submit(new Order(List.of(spec)).into(ownPool()), intake::admitRerunningFailures)
                .get(0);
    }

    List<Tracked> resubmitAll(List<JobSpec> specs) {
        return submit(Reruns.order(specs).into(ownPool()), reruns::admit);
    }

    boolean forget(String key) {
        lifetime.checkOpen();
        return reruns.forget(key);
    }

    private Optional<Order.Route> ownPool() {
        lifetime.checkOpen();
        return pools.route();
    }

    private List<Tracked> submit(Order order) {
        return submit(order, intake::admit);
    }

    private List<Tracked> submit(Order order, Function<Order, Followed> admit) {
        lifetime.checkOpen();
        waiting.flush();
        Followed followed = admit.apply(order);
        List<Tracked> jobs = order.jobs();
        queue.submit(followed, jobs);
        return jobs;
    }

    List<Tracked> attach(List<JobId> ids) {
        lifetime.checkOpen();
        List<Tracked> jobs = attacher.find(ids);
        queue.submit(attacher.follow(jobs), jobs);
        return jobs;
    }

    /** Notes that a thread has begun to wait for a job that it gave to {@link #submitAsync}. */
    void hurry() {
        waiting.hurry();
    }
}
