package io.github.jqsub.engine.submit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.InheritedEnvironment;
import io.github.jqsub.engine.launch.JobCommands;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.launch.Launch;
import io.github.jqsub.engine.launch.Needs;
import io.github.jqsub.engine.launch.SimulatedWrapper;
import io.github.jqsub.engine.launch.Wrapper;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.SubmitEvents;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.inprocess.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs one submit command, from the files that its jobs need to the scheduler's answer. */
public final class SubmitCommand {
    private final Settings settings;
    private final Spool spool;
    private final Journal journal;
    private final JobTable table;
    private final SubmitEvents events;
    private final Wrapper wrapper;
    private final InheritedEnvironment environment;
    private final Timeline timeline;

    /** The jobs of one command, as they were when it began. */
    record Begun(NativeJob offered, Submission submission, List<Launch> launches, Needs needs, boolean gated) {
        List<TrackedJob> jobs() {
            return offered.members();
        }

        boolean waitsNatively() {
            return !submission.afterSuccess().isEmpty()
                    || !submission.afterEnd().isEmpty();
        }
    }

    public SubmitCommand(
            Settings settings,
            Spool spool,
            Journal journal,
            JobTable table,
            SubmitEvents events,
            Wrapper wrapper,
            InheritedEnvironment environment) {
        this.settings = settings;
        this.spool = spool;
        this.journal = journal;
        this.table = table;
        this.events = events;
        this.wrapper = wrapper;
        this.environment = environment;
        timeline = settings.timeline();
    }

    /** Under the lock: takes queued jobs that share a pack. No index of theirs may reach the {@code arrayLimit}. */
    Begun begin(List<TrackedJob> jobs, int arrayLimit) {
        TrackedJob first = jobs.get(0);
        String token = Spool.newToken();
        Parents parents = first.mustWait() ? first.parents() : null;
        Optional<NativeParents> awaited = parents == null
                ? Optional.of(NativeParents.NONE)
                : first.isGated()
                        ? Optional.empty()
                        : NativeParents.of(parents, settings.adapter().traits().waiting());
        // A job that has come back without running leaves its parents to this driver.
        Needs needs = parents == null || first.bounces() > 0
                ? new Needs(first.batch().token(), token, List.of())
                : parents.needs(first.batch(), token);
        List<Launch> launches = new ArrayList<>(jobs.size());
        String name = JobCommands.name(first.spec());
        boolean shareName = true;
        for (TrackedJob job : jobs) {
            launches.add(new Launch(job.files(), job.attempt(), requireNonNull(job.placed())));
            shareName = shareName && JobCommands.name(job.spec()).equals(name);
        }
        Optional<Indices> ownIndices = ownIndices(launches, arrayLimit);
        Submission submission = new Submission(
                launches.get(0).request(),
                launches.get(0).placed().directives(),
                shareName ? name : name + "+" + (jobs.size() - 1),
                ownIndices.or(() -> Submission.indicesFor(jobs.size())),
                first.spec().throttle().stream()
                        .filter(most -> most < jobs.size() || ownIndices.isPresent())
                        .findAny(),
                first.isHeldByUser() || awaited.isEmpty(),
                awaited.orElse(NativeParents.NONE).afterSuccess(),
                awaited.orElse(NativeParents.NONE).afterEnd(),
                Optional.of(new Submission.Tracking(
                        token,
                        first.batch().header().directory(),
                        first.files().ownScript().isPresent()
                                ? environment.hiddenFromScripts()
                                : environment.hidden())),
                taskDirectives(launches));
        NativeJob offered =
                new NativeJob(token, timeline.calendar(), settings.adapter().nativeName(submission), jobs, ownIndices);
        events.submitting(offered, awaited.isEmpty());
        return new Begun(offered, submission, launches, needs, awaited.isEmpty());
    }

    /** Returns the directives of each job, or none if they are all the same. */
    private static List<List<String>> taskDirectives(List<Launch> launches) {
        List<List<String>> each =
                Lists.transform(launches, launch -> launch.placed().directives());
        return each.stream().allMatch(each.get(0)::equals) ? List.of() : List.copyOf(each);
    }

    /** Returns the indices of a script's array, if its scheduler can take them as they are. */
    private Optional<Indices> ownIndices(List<Launch> launches, int arrayLimit) {
        JobFiles first = launches.get(0).job();
        if (first.ownScript().isEmpty() || first.arrayIndex().isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(Indices.of(launches.stream()
                        .mapToInt(launch -> launch.job().arrayIndex().orElseThrow())
                        .toArray()))
                .filter(indices -> indices.get(indices.size() - 1) <= arrayLimit
                        && settings.adapter().traits().takesIndices(indices));
    }

    /** Writes the jobs' files and the intent to submit them, and returns the script. */
    String prepare(Begun begun) {
        String script = wrapper.write(begun.submission, begun.launches, begun.needs);
        synchronized (table) {
            events.aboutToSubmit(begun.offered, begun.launches.get(0).attempt(), begun.gated);
        }
        journal.flush();
        return script;
    }

    Accepted run(Begun begun, String script) {
        return settings.adapter() instanceof Simulation simulation
                ? simulation.submit(
                        begun.submission,
                        Lists.transform(
                                begun.launches,
                                new SimulatedWrapper(spool, settings.isPushed(), begun.offered.token(), begun.needs)
                                        ::task))
                : settings.adapter().submit(settings.transport(), begun.submission, script);
    }
}
