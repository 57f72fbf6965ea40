package io.github.jqsub.tests.nfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.qcdoc.Protection;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** These tests break the cluster for a while, so they run alone and as root. */
class BrokenClusterTest extends OnNfs {
    private static void shell(String text) {
        Transport.local().run(Command.of("sh", "-ec", text).in("/")).checkedStdout();
    }

    @Test
    void aJobThatItsNodeCannotLaunchDidNotRun() {
        String onNode = "nsenter --target $(cat /run/ns/n1) --mount ";
        shell(onNode + "umount /sys/fs/cgroup/memory");
        try {
            JobSpec spec = on("n1", JobSpec.shell("touch ran"));
            List<Job> jobs = connect()
                    .submitAll(
                            List.of(spec, on("n2", JobSpec.shell("touch ran")).afterSuccessOf(spec)))
                    .jobs();
            ends(jobs.get(0), Outcome.NODE_FAILED);
            assertThat(jobs.get(0).await().explanation()).contains("did not run");
            ends(jobs.get(1), Outcome.DEPENDENCY_FAILED);
            assertThat(on("server", "ran")).doesNotExist();
        } finally {
            shell(
                    onNode
                            + "mount -t cgroup -o memory cgroup /sys/fs/cgroup/memory; scontrol update node=n1 state=resume || true");
        }
    }

    @Test
    void aServerThatStallsHarmsNoJob() throws Exception {
        Scheduler scheduler = connect();
        String work = "until [ -e " + on("server", "go") + " ]; do echo tick >>data$$; echo tick; sleep 1; done";
        Job watched = scheduler.submit(Protection.restartingWhenIdleFor(Duration.ofSeconds(10))
                .withMaxRestarts(0)
                .wrap(JobSpec.shell("touch watched; " + work)));
        JobGroup farm = scheduler.farm(
                List.of(JobSpec.shell("touch farmed; " + work), JobSpec.command("true")), ResourceRequest.serial(), 1);
        untilMade("watched");
        untilMade("farmed");

        String loss =
                "for client in login n1 n2; do /usr/sbin/tc qdisc replace dev to-$client root netem loss $loss; done";
        // The stall is the input here: it must outlast the idle limit.
        shell("loss=100%; " + loss + "; sleep 20; loss=0%; " + loss);
        long before = watched.stdout().length();
        until(() -> watched.state() == JobState.ENDED || watched.stdout().length() > before + 15);
        allow("go");

        ends(watched, Outcome.SUCCEEDED);
        farm.jobs().forEach(task -> ends(task, Outcome.SUCCEEDED));
    }
}
