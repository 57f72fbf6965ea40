package io.github.jqsub.examples.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The short fault run. It restarts the testbed's controllers. */
class FaultRunTest {
    private static void check(String dialect) throws Exception {
        FaultRun.Report report = FaultRun.run(Path.of("..", "scripts", "testbed"), dialect, 250, 1);
        System.out.println(report);
        assertThat(report.isClean()).as(report.toString()).isTrue();
        assertThat(report.faults())
                .containsOnlyKeys(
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
        check("slurm");
    }

    @Test
    @OnRealScheduler({"sge", "ssh"})
    void onGridEngine() throws Exception {
        check("sge");
    }
}
