package io.github.jqsub.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The short fault run. It restarts the testbed's controllers. */
class FaultRunTest {
    private static void check(Testbed testbed, String... moreFaults) throws Exception {
        FaultRun.Report report = FaultRun.run(Path.of("..", "scripts"), testbed, 175, 1);
        System.out.println(report);
        assertThat(report.isClean()).as(report.toString()).isTrue();
        assertThat(report.faults().keySet())
                .contains(moreFaults)
                .contains(
                        FaultRun.KILLED,
                        FaultRun.RESTARTED,
                        FaultRun.CUT,
                        FaultyTransport.TIMED_OUT,
                        FaultyTransport.GARBLED,
                        FaultyTransport.DELAYED);
        Transport.local().files().delete(List.of(report.directory().toString()));
    }

    @Test
    @OnRealScheduler({"slurm", "ssh"})
    void onSlurm() throws Exception {
        check(Testbed.SLURM, FaultRun.SUSPENDED, FaultRun.PREEMPTED);
    }

    @Test
    @OnRealScheduler({"sge", "ssh"})
    void onGridEngine() throws Exception {
        check(Testbed.SGE, FaultRun.SUSPENDED);
    }

    @ParameterizedTest
    @EnumSource(names = {"NFS3", "NFS4"})
    @OnRealScheduler("nfs-testbed")
    void onNfs(Testbed testbed) throws Exception {
        check(testbed, FaultRun.SUSPENDED, FaultRun.PREEMPTED, FaultRun.STALLED);
    }
}
