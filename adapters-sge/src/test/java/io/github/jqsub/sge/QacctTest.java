package io.github.jqsub.sge;

import static io.github.jqsub.sge.Answers.recorded;
import static io.github.jqsub.sge.Jobs.SGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.Usage;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QacctTest {
    private static final Instant SINCE = Instant.parse("2027-01-01T23:00:00Z");

    private final ScriptedTransport answers = new ScriptedTransport()
            .when("qacct", recorded("qacct.txt"))
            .when("qconf -sq", "qname sThC.q\nh_rt 0:0:3\nh_vmem 200M\n");

    private List<Observation> history(String... jobs) {
        return SGE.history(answers, Set.of(jobs), SINCE).orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({
        "12,TIMED_OUT,-1,9",
        "13,OUT_OF_MEMORY,-1,9",
        "14,TIMED_OUT,-1,10",
        "16,CANCELLED,-1,9",
        "20,FAILED,-1,-1",
        "21,FAILED,100,-1",
        "22,SUCCEEDED,0,-1",
        "23,TIMED_OUT,-1,24"
    })
    void failedIsReadBeforeTheExitStatus(String job, Outcome outcome, int exitCode, int signal) {
        Observation row = Iterables.getOnlyElement(history(job));
        assertThat(row.outcome()).contains(outcome);
        assertThat(row.exitCode().orElse(-1)).isEqualTo(exitCode);
        assertThat(row.signal().orElse(-1)).isEqualTo(signal);
        assertThat(answers.lines()).containsExactly("qacct -j " + job);
    }

    @Test
    void aQueuesOwnLimitsExplainAKillToo() {
        answers.when("qacct", recorded("qacct.txt").replaceAll("category .*", "category NONE"));
        assertThat(history("12", "13"))
                .extracting(row -> row.outcome().orElseThrow())
                .containsExactly(Outcome.OUT_OF_MEMORY, Outcome.TIMED_OUT);
        assertThat(answers.lines()).containsExactly("qacct -o tester -b 202701012250 -j", "qconf -sq sThC.q");
    }

    @ParameterizedTest
    @CsvSource({
        "44 : execd enforced h_rt limit,NONE,TIMED_OUT",
        "46 : execd enforced h_vmem limit,NONE,OUT_OF_MEMORY",
        "52  : cgroups enforced memory limit,NONE,OUT_OF_MEMORY",
        "100 : assumedly after job,me@head,CANCELLED",
        "100 : assumedly after job,NONE,FAILED",
        "22 : execd doesn't know this job,NONE,NODE_FAILED"
    })
    void univaSaysMore(String failed, String deletedBy, Outcome outcome) {
        answers.when(
                "qacct",
                "qname a\njobnumber 1\nfailed " + failed + "\ndeleted_by " + deletedBy
                        + "\nexit_status 137\ncategory NONE\n");
        assertThat(history("1").get(0).outcome()).contains(outcome);
    }

    @ParameterizedTest
    @CsvSource({"600,TIMED_OUT", "597,TIMED_OUT", "300,FAILED"})
    void aJobThatStartedLateIsKilledJustShortOfItsWallTime(int seconds, Outcome outcome) {
        answers.when("qconf", "h_rt INFINITY\n");
        answers.when(
                "qacct",
                "qname sThC.q\njobnumber 1\nfailed 37 : qmaster enforced h_rt, h_cpu, or h_vmem limit\nexit_status 137\n"
                        + "ru_wallclock " + seconds + "s\ncategory -l h_rt=600\n");
        assertThat(history("1").get(0).outcome()).contains(outcome);
    }

    @Test
    void eachTaskHasItsRowAndUsage() {
        assertThat(history("15"))
                .extracting(row -> row.tasks().orElseThrow().get(0))
                .containsExactlyInAnyOrder(1, 2);
        Usage usage = history("13").get(0).usage();
        assertThat(usage.endTime()).contains(Instant.parse("2027-01-01T23:27:21Z"));
        assertThat(usage.peakMemory()).contains(Memory.mib(274));
        assertThat(usage.cpuTime()).contains(Duration.ofMillis(90));
    }

    @Test
    void anOlderJobOfTheSameNumberIsLeftOut() {
        assertThat(SGE.history(answers, Set.of("12"), SINCE.plus(Duration.ofDays(1)))
                        .orElseThrow())
                .isEmpty();
    }

    @Test
    void aLaggingAccountingHasNoRowYet() {
        answers.when("qacct -j", 1, "", "error: job id 1 not found")
                .when("qacct -o", "OWNER      WALLCLOCK         UTIME\n=====\n");
        assertThat(history("1", "2", "3", "4")).isEmpty();
        assertThat(answers.commands()).hasSize(1);
        assertThat(history("1")).isEmpty();
    }

    @Test
    void aMissingFileMayYetBeWritten() {
        answers.when(
                "qacct",
                1,
                "no jobs running since startup",
                "/opt/sge/default/common/accounting: No such file or directory");
        assertThat(SGE.history(answers, Set.of("1", "2"), SINCE)).contains(List.of());
    }

    @Test
    void anAbsentAccountingIsNoHistoryAndABrokenOneAFailedQuery() {
        assertThat(SGE.history(new ScriptedTransport().without("qacct"), Set.of("1"), SINCE))
                .isEmpty();
        answers.when("qacct", 1, "", "/opt/sge/default/common/accounting: Permission denied");
        assertThat(SGE.history(answers, Set.of("1", "2"), SINCE)).isEmpty();
        answers.when("qacct", -1, recorded("qacct.txt"), "");
        assertThatThrownBy(() -> history("12")).isInstanceOf(SchedulerException.class);
    }

    /** Open Cluster Scheduler, Open Grid Scheduler and Sun's own print no category, and mark no kill as enforced. */
    @ParameterizedTest
    @CsvSource({
        "600,1M,'',TIMED_OUT",
        "599,1M,'',TIMED_OUT",
        "590,1M,'',CANCELLED",
        "5,2G,'',OUT_OF_MEMORY",
        "590,1M,execd@node1,TIMED_OUT",
        "600,1M,qmaster@head,TIMED_OUT",
        "5,2G,execd@node1,OUT_OF_MEMORY",
        "5,1M,execd@node1,FAILED",
        "600,2G,me@head,CANCELLED"
    })
    void limitsThatQacctLeavesOutAreReadFromItsFile(int seconds, String memory, String deletedBy, Outcome outcome) {
        String category = "-U staff -l h_rt=600,h_vmem=1G";
        answers.when("qconf", "qname sThC.q\nh_rt INFINITY\n")
                .when("qacct", killed(seconds, "maxvmem " + memory + "\ndeleted_by " + deletedBy));
        for (String line : List.of(
                "sThC.q:node1:me:me:x=1:7:sge:0" + ":0".repeat(31) + ":" + category + ":0.0:NONE:0.0:0:0",
                "{\"job_number\":7,\"job_name\":\"x=1\",\"category\":\"" + category + "\",\"failed\":100}")) {
            answers.when("accounting.jsonl", line + "\n");
            assertThat(history("7").get(0).outcome()).as(line).contains(outcome);
        }
    }

    @ParameterizedTest
    @CsvSource({"1,FAILED", "3,TIMED_OUT"})
    void withoutThatFileOnlyTheQueuesLimitsExplainAKill(int seconds, Outcome outcome) {
        answers.when("qconf", "qname sThC.q\nh_rt 0:0:3\n")
                .when("qacct", killed(seconds, ""))
                .when("accounting.jsonl", 2, "", "");
        assertThat(history("7").get(0).outcome()).contains(outcome);
    }

    @Test
    void aJobThatOutlivesItsSoftLimitAndIsDeletedIsCancelled() {
        answers.when("qacct", killed(100, "category -l s_rt=60,h_rt=600"));
        assertThat(history("7").get(0).outcome()).contains(Outcome.CANCELLED);
    }

    private static String killed(int seconds, String more) {
        return "qname sThC.q\njobnumber 7\nfailed 100 : assumedly after job\nexit_status 137\nru_wallclock " + seconds
                + "\n" + more + "\n";
    }
}
