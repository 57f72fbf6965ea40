package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Booleans;
import io.github.jqsub.view.JobView;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that say which jobs a command acts on. */
final class Choice {
    @Parameters(paramLabel = "KEY", description = "The keys or ids of jobs.")
    List<String> words = new ArrayList<>();

    @Option(names = "--all", description = "All the spool's jobs.")
    boolean all;

    @Option(names = "--failed", description = "The jobs that did not succeed, and the arrays that have such a task.")
    boolean failed;

    boolean isMade() {
        return all || failed || !words.isEmpty();
    }

    /** Refuses a command line that does not choose in exactly one way. */
    void check() {
        checkArgument(isMade(), "Name the jobs by their keys or ids, or give --all or --failed.");
        checkArgument(
                Booleans.countTrue(all, failed, !words.isEmpty()) == 1, "Give only one of keys, --all and --failed.");
    }

    /** Returns whether the jobs were named one by one, so that the user should hear of each that is passed over. */
    boolean isByName() {
        return !words.isEmpty();
    }

    List<JobView> among(Jobs jobs, Screen screen) {
        if (isByName()) {
            return jobs.named(words, false);
        }
        jobs.remarkIfNone(screen);
        return jobs.current().stream()
                .filter(job -> !failed || Jobs.hasFailed(job))
                .toList();
    }
}
