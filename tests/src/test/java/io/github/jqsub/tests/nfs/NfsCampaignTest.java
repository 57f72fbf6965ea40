package io.github.jqsub.tests.nfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Rerun;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A campaign whose jobs, driver and user each have a cache of their own. */
class NfsCampaignTest extends OnNfs {
    @Test
    void continuedJobsOnTwoNodesReleaseTheirChildAndAnEditElsewhereIsNoticed() throws Exception {
        Files.writeString(directory.resolve("in"), "old");
        List<JobSpec> specs = new ArrayList<>();
        for (String node : List.of("n1", "n2")) {
            specs.add(on(node, JobSpec.shell(awaiting("go") + "[ $JQSUB_ATTEMPT = 2 ] || exit 75; cp in " + node))
                    .withKey(node)
                    .withInputs(Path.of("in"))
                    .withOutputs(Path.of(node))
                    .withRetry(Retry.untilDone(2).whileExitCode(75)));
        }
        specs.add(JobSpec.shell("cat n1 n2; touch done").withKey("child").afterSuccessOf("n1", "n2"));
        try (Scheduler first = connect()) {
            first.resubmitAll(specs);
        }
        allow("go");
        untilMade("done");

        Scheduler later = connect();
        assertThat(later.resubmitAll(specs).await()).allMatch(JobResult::succeeded);
        assertThat(later.planAll(specs)).map(Rerun::action).containsOnly(Rerun.Action.KEEP);
        Files.writeString(on("server", "in"), "new");
        assertThat(later.planAll(specs)).map(Rerun::action).containsOnly(Rerun.Action.RUN);
    }
}
