package io.github.jqsub.engine.plan;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Retry;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.NodeShell;
import io.github.jqsub.engine.launch.Relay;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.inprocess.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** What a plan says about the parts of a job's life that need a program to follow it. */
final class DriverNotes {
    private static final String LATER = " until a program attaches it or submits its key.";

    private DriverNotes() {}

    /** Returns the notes, given what asks the cluster why its nodes may not submit. */
    static List<String> of(SchedulerAdapter adapter, Request request, Supplier<Optional<String>> ask) {
        JobSpec spec = request.spec();
        boolean continues = spec.retry().filter(Retry::continues).isPresent();
        if (Settings.isEmbedded(adapter) || (!continues && spec.dependencies().isEmpty())) {
            return List.of();
        }

        Optional<String> obstacle = adapter instanceof Simulation
                ? Optional.of("simulated jobs run no commands")
                : adapter.nodeCommands().isEmpty()
                        ? Optional.of("jqsub submits nothing from the nodes of " + adapter.dialect())
                        : NodeShell.commands(adapter, request.site()).isEmpty()
                                ? Optional.of(
                                        "the site's property " + NodeShell.PROPERTY + " forbids submitting from a node")
                                : Optional.empty();
        List<String> notes = new ArrayList<>();
        if (!spec.dependencies().isEmpty()) {
            notes.add(ofParents(adapter, spec, obstacle));
        }
        if (continues) {
            notes.add(obstacle.or(ask)
                    .or(() -> Relay.suits(spec) ? Optional.empty() : Optional.of("only a driver can keep its throttle"))
                    .map(why -> "The job cannot continue without a driver, since " + why
                            + ". Once this program is gone, each attempt waits" + LATER)
                    .orElseGet(() ->
                            "The job continues with no driver, since each attempt that needs more time submits the next from its node."
                                    + request.placement()
                                            .wallTime()
                                            .map(limit -> " A program that still runs " + Relay.stopLead(limit)
                                                    + " s before its limit gets SIGTERM for that.")
                                            .orElse("")));
        }
        return notes;
    }

    private static String ofParents(SchedulerAdapter adapter, JobSpec spec, Optional<String> obstacle) {
        return "The job waits for " + Ascii.truncate(Joiner.on(", ").join(spec.dependencies()), 200, "...") + ". "
                + switch (adapter.traits().waiting()) {
                    case NOTHING -> "This scheduler cannot wait for another job, so";
                    case WHOLE_JOBS ->
                        "If a parent is one task of an array, has retries or was not submitted by jqsub,";
                    case TASKS -> "If a parent has retries or was not submitted by jqsub,";
                }
                + " the job is submitted held and this program releases it. If the program is gone by then, "
                + obstacle.map(why -> "no parent can, since " + why + ". The job then")
                        .orElse(
                                "its last parent does, if its node may run the scheduler's commands. But if a parent was killed, needs a driver itself or is not jqsub's, the job")
                + " stays held" + LATER;
    }
}
