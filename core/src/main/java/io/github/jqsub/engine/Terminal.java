package io.github.jqsub.engine;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.spi.Traits;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Runs interactive jobs on this program's terminal. */
final class Terminal {
    private static final int TRIES = 3;

    private final Settings settings;
    private final Spool spool;
    private final Sites sites;
    private final Timeline timeline;

    public Terminal(Settings settings, Spool spool, Sites sites) {
        this.settings = settings;
        this.spool = spool;
        this.sites = sites;
        timeline = settings.timeline();
    }

    List<String> commandLine(JobSpec spec, List<String> command) {
        return settings.transport().onTerminal(sites.planner().interactive(spec, command));
    }

    /** Returns the exit code of the command, or of a shell if that is empty. */
    int run(JobSpec spec, List<String> command) {
        if (settings.isSimulated()) {
            throw new JobRejectedException(
                    "A simulated scheduler starts no process, so it cannot run " + commandLine(spec, command));
        }
        if (command.isEmpty() || !settings.adapter().traits().has(Traits.Quirk.INTERACTIVE_MAY_GIVE_UP)) {
            return await(commandLine(spec, command));
        }
        for (int i = 0; i < TRIES; i++) {
            // The node and this program race for one claim, so a command that was given up cannot start later.
            String directory = spool.interactive(Spool.newToken());
            String claim = directory + "/claim";
            List<String> words = commandLine(
                    spec,
                    ImmutableList.<String>builder()
                            .add("/bin/sh", "-c", "mkdir \"$0\" && exec \"$@\"", claim)
                            .addAll(command)
                            .build());
            spool.make(List.of(directory));
            try {
                int code = await(words);
                if (code != 0 || !spool.files.create(claim, "")) {
                    return code;
                }
            } finally {
                spool.files.delete(List.of(directory));
            }
        }
        throw new SchedulerUnavailableException(settings.adapter().dialect() + " gave up " + TRIES
                + " times before a node had started the interactive job, so the command has not run");
    }

    private int await(List<String> words) {
        try {
            Process process = new ProcessBuilder(words).inheritIO().start();
            timeline.await(process.onExit(), Optional.empty());
            return process.exitValue();
        } catch (IOException e) {
            throw new SchedulerException("Cannot start " + words.get(0) + ": " + e.getMessage(), e);
        }
    }
}
