package io.github.jqsub.engine;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Submission;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One submit command's worth of jobs, from the files that they need to the scheduler's answer. */
final class Shipment {
    final List<Run> runs;
    final Allocation allocation;

    private final Engine engine;
    private final Submission submission;
    private final Needs needs;
    private final List<Launch> launches;
    private final boolean gated;

    /** Under the lock: takes the jobs, which share a pack. */
    Shipment(Engine engine, List<Run> runs) {
        this.engine = engine;
        this.runs = runs;
        Run first = runs.get(0);
        allocation = new Allocation(Spool.newToken(), engine.timeline.calendar(), runs.size());
        Gate gate = first.parents;
        Optional<NativeParents> parents = gate == null || gate.isOpen()
                ? Optional.of(NativeParents.NONE)
                : first.gated
                        ? Optional.empty()
                        : NativeParents.of(gate, engine.adapter.traits().waiting());
        needs = Needs.of(first, allocation.token);
        ImmutableList<Allocation> doubted = Ledger.plus(first.doubted, allocation);
        for (Run run : runs) {
            run.gated = parents.isEmpty();
            run.phase = Run.Phase.IN_FLIGHT;
            run.doubted = doubted;
        }
        gated = parents.isEmpty();
        launches = runs.stream().map(Launch::of).toList();
        JobSpec spec = first.original();
        String name = JobCommands.name(spec);
        submission = new Submission(
                launches.get(0).request(),
                launches.get(0).placed().directives(),
                runs.stream().allMatch(run -> JobCommands.name(run.original()).equals(name))
                        ? name
                        : name + "+" + (runs.size() - 1),
                Submission.indicesFor(runs.size()),
                spec.throttle().stream().filter(most -> most < runs.size()).findAny(),
                first.mustBeHeld(),
                parents.orElse(NativeParents.NONE).afterSuccess(),
                parents.orElse(NativeParents.NONE).afterEnd(),
                Optional.of(new Submission.Tracking(
                        allocation.token,
                        first.batch().directory,
                        first.ownScript().isPresent()
                                ? engine.environment.hiddenFromScripts()
                                : engine.environment.hidden(),
                        Lists.transform(launches, new SimulatedWrapper(engine, allocation.token, needs)::task))));
        allocation.name = engine.adapter.nativeName(submission);
    }

    boolean waitsNatively() {
        return !submission.afterSuccess().isEmpty() || !submission.afterEnd().isEmpty();
    }

    /** Writes the jobs' files and the intent to submit them, and returns the script. */
    String prepare() {
        String script = Wrapper.write(engine, submission, launches, needs);
        engine.journal.submitting(allocation, runs, launches.get(0).attempt(), gated);
        engine.journal.flush();
        return script;
    }

    Accepted submit(String script) {
        return engine.adapter.submit(engine.transport, submission, script);
    }

    /** Notes that the scheduler has the jobs, and passes on what the caller has asked of them meanwhile. */
    void accepted(Accepted answer) {
        synchronized (engine.ledger) {
            for (int i = 0; i < runs.size(); i++) {
                allocation.live.put(allocation.taskAt(i), runs.get(i));
            }
            arrived(engine, allocation, answer, Optional.of(submission.held()));
        }
        engine.journal.flushQuietly();
    }

    /** Under the lock: hands over the jobs that an allocation lists, which the scheduler holds or not as {@code held} says, if known. */
    static void arrived(Engine engine, Allocation allocation, Accepted answer, Optional<Boolean> held) {
        allocation.job = answer.job();
        allocation.warning = answer.warning();
        allocation.checked = engine.timeline.now();
        Map<Integer, Run> members = new HashMap<>(allocation.live);
        engine.journal.accepted(members.values().iterator().next().batch(), allocation);
        members.forEach((task, run) -> {
            boolean isWanted = !run.hasEnded() && run.phase != Run.Phase.SENT && run.doubted.contains(allocation);
            if (!isWanted) {
                // It ended or started over while its submit command ran, or another copy has claimed it.
                if (run.hasEnded() && !run.hasStarted()) {
                    engine.controls.later(Action.CANCEL, run, allocation, task);
                } else if (run.hasEnded()
                        && (run.allocation == null || run.allocation.token.equals(allocation.token))) {
                    run.allocation = allocation;
                    run.task = task;
                }
                allocation.live.remove(task);
                return;
            }
            run.doubted = Ledger.minus(run.doubted, allocation);
            engine.ledger.assign(run, allocation, task);
            if (run.cancelled) {
                engine.controls.later(Action.CANCEL, run);
            } else if (!held.equals(Optional.of(run.mustBeHeld())) && (held.isPresent() || run.gated)) {
                engine.controls.later(run.mustBeHeld() ? Action.HOLD : Action.RELEASE, run);
            }
            if (run.evidence != null && run.evidence.record.exit() != null) {
                engine.poller.doubt(run);
            } else if (held.isEmpty()) {
                engine.poller.confirm(run); // What a back end pushed before the id was known is lost.
            }
        });
        allocation.adopted = members.size();
        engine.tracker.follow();
    }

    /** Takes the jobs back; if {@code certain}, the submission did not arrive. */
    void failed(boolean certain) {
        synchronized (engine.ledger) {
            for (int i = 0; i < runs.size(); i++) {
                Run run = runs.get(i);
                if (certain) {
                    run.doubted = Ledger.minus(run.doubted, allocation);
                } else {
                    allocation.live.put(allocation.taskAt(i), run);
                }
                if (run.phase == Run.Phase.IN_FLIGHT) {
                    run.phase = Run.Phase.QUEUED;
                    if (run.cancelled && !run.hasEnded()) {
                        engine.controls.finishCancel(run);
                    }
                }
            }
            if (certain) {
                engine.journal.refused(runs.get(0).batch(), allocation);
            } else {
                allocation.members = runs;
                runs.stream().filter(Run::hasEnded).forEach(engine.strays::ended);
            }
        }
    }
}
