package io.github.jqsub.slurm;

import static io.github.jqsub.slurm.Answers.sacct;
import static io.github.jqsub.slurm.Answers.squeue;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.format.HostList;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatusTest {
    private static final Instant SUBMITTED = Instant.ofEpochSecond(1_800_000_000);
    private static final String MARK = "jqsub:" + Submissions.TOKEN;
    private final SchedulerAdapter slurm = Slurm.adapter();

    private static String row(String id, String state, String reason, Object status) {
        return id + "|" + state + "|" + reason + "|" + status
                + "|1800000000|1800000010|1800000020|n[1-2]|ada|short|N/A|" + MARK + "|job";
    }

    private List<Observation> query(String answer) {
        return slurm.query(ScriptedTransport.printing(answer).when("sinfo", ""), Set.of("7"), false);
    }

    private Observation one(String row) {
        return Iterables.getOnlyElement(query(squeue(row)));
    }

    @ParameterizedTest
    @CsvSource({
        "COMPLETED,None,0,SUCCEEDED,0,,''",
        "FAILED,NonZeroExitCode,768,FAILED,3,,NonZeroExitCode",
        "FAILED,NonZeroExitCode,35072,FAILED,137,,NonZeroExitCode",
        "FAILED,JobLaunchFailure,139,FAILED,,11,''",
        "FAILED,JobLaunchFailure,4021,FAILED,,,JobLaunchFailure",
        "COMPLETED,None,0:0,SUCCEEDED,0,,''",
        "FAILED,NonZeroExitCode,3:0,FAILED,3,,NonZeroExitCode",
        "FAILED,NonZeroExitCode,200:0,FAILED,200,,NonZeroExitCode",
        "FAILED,RaisedSignal:9(Killed),0:9,FAILED,,9,''",
        "FAILED,RaisedSignal:53(Real-time signal 19),0:53,FAILED,,,JobLaunchFailure",
        "OUT_OF_MEMORY,OutOfMemory,0:125,OUT_OF_MEMORY,,,OutOfMemory",
        "CANCELLED,None,0:15,CANCELLED,,15,''",
        "CANCELLED,None,95:0,CANCELLED,,,''",
        "TIMEOUT,TimeLimit,0,TIMED_OUT,,,TimeLimit",
        "TIMEOUT,TimeLimit,15,TIMED_OUT,,15,TimeLimit",
        "OUT_OF_MEMORY,OutOfMemory,253,OUT_OF_MEMORY,,,OutOfMemory",
        "CANCELLED,JobHeldUser,0,CANCELLED,,,''",
        "CANCELLED,DependencyNeverSatisfied,0,DEPENDENCY_FAILED,,,DependencyNeverSatisfied",
        "NODE_FAIL,NodeDown,0,NODE_FAILED,,,NodeDown",
        "PREEMPTED,None,0,PREEMPTED,,,''"
    })
    void theStateDecidesTheOutcome(
            String state, String reason, String status, Outcome outcome, Integer code, Integer signal, String shown) {
        Observation job = one(row("7", state, reason, status));
        assertThat(job.outcome()).contains(outcome);
        assertThat(job.exitCode()).isEqualTo(code == null ? OptionalInt.empty() : OptionalInt.of(code));
        assertThat(job.signal()).isEqualTo(signal == null ? OptionalInt.empty() : OptionalInt.of(signal));
        assertThat(job.reason()).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource({
        "PENDING,Priority,PENDING,false",
        "PENDING,QOSMaxJobsPerUserLimit,PENDING,false",
        "PENDING,JobHeldUser,HELD,false",
        "PENDING,launch failed requeued held,HELD,true",
        "PENDING,JobHeldAdmin,HELD,true",
        "PENDING,Job's QOS not permitted to use this partition (debug allows debug not normal),PENDING,true",
        "PENDING,Job's account not permitted to use this partition (long denies guest including guest),PENDING,true",
        "PENDING,'Job''s QOS not permitted to use this partition (p allows a,B not normal)',PENDING,true",
        "PENDING,'ReqNodeNotAvail, UnavailableNodes:n1',PENDING,false",
        "PENDING,'JobHeldUser,None',,false",
        "PENDING,'JobHeldUser,JobHeldAdmin',HELD,false",
        "PENDING,'PartitionTimeLimit,Priority',PENDING,false",
        "PENDING,PartitionTimeLimit,PENDING,true",
        "PENDING,QOSMaxWallDurationPerJobLimit,PENDING,true",
        "REQUEUED,None,PENDING,false",
        "REQUEUE_HOLD,None,HELD,false",
        "RUNNING,JobHeldUser,RUNNING,false",
        "COMPLETING,TimeLimit,RUNNING,false",
        "SUSPENDED,None,SUSPENDED,false",
        "SOMETHING_NEW,None,,false"
    })
    void aJobThatHasNotEndedHasNoOutcome(String word, String reason, JobState state, boolean stuck) {
        Observation job = one(row("7", word, reason, 768));
        assertThat(job.state()).isEqualTo(Optional.ofNullable(state));
        assertThat(job.nativeState()).isEqualTo(word);
        assertThat(job.stuck()).isEqualTo(stuck);
        assertThat(job.outcome()).isEmpty();
        assertThat(job.exitCode()).isEmpty();
        assertThat(job.usage().endTime()).isEmpty();
    }

    @Test
    void aWaitingJobHasAnExpectedStartAndNoStartTime() {
        Observation job = one("7|PENDING|PartitionConfig|0|1800000000|1800000600|N/A||ada|short,long|N/A|(null)|job");
        assertThat(job.expectedStart()).contains(SUBMITTED.plusSeconds(600));
        assertThat(job.usage().startTime()).isEmpty();
        assertThat(job.stuck()).as("another of its partitions may do").isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "slurmstepd-n2: error: Exceeded job memory limit, OUT_OF_MEMORY",
        "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.batch., OUT_OF_MEMORY",
        "slurmstepd: error: Detected 2 oom_kill events in StepId=7.batch., OUT_OF_MEMORY",
        "slurmstepd-n1: error: *** JOB 3 ON n1 CANCELLED AT 2024-01-02T05:07:59 DUE TO TIME LIMIT ***, TIMED_OUT",
        "slurmstepd-n1: error: *** JOB 3 ON n1 CANCELLED AT 2024-01-02T05:07:59 DUE TO PREEMPTION ***,",
        "slurmstepd-n1: error: *** JOB 3 ON n1 CANCELLED AT 2024-01-02T05:07:59 ***,"
    })
    void theLogTellsOfLimits(String line, @Nullable Outcome outcome) {
        assertThat(Slurm.adapter().outcomeInLog(line + "\n")).isEqualTo(Optional.ofNullable(outcome));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "DUE to SIGNAL Terminated "})
    void aCancelOutranksACgroupsKillButIsPartOfAKillByPolling(String cause) {
        String cancel = "error: *** JOB 3 ON n1 CANCELLED AT 2027-01-02T16:57:47 " + cause + "***\n";
        assertThat(slurm.outcomeInLog(cancel + "error: Detected 1 oom_kill event in StepId=3.batch.\n"))
                .isEmpty();
        assertThat(slurm.outcomeInLog(cancel + "error: Exceeded job memory limit\n"))
                .contains(Outcome.OUT_OF_MEMORY);
    }

    @Property(seed = "6")
    void bothFormsOfAnExitCodeAgree(@ForAll @IntRange(min = 1, max = 255) int code) {
        assertThat(one(row("7", "FAILED", "NonZeroExitCode", code + ":0")).exitCode())
                .isEqualTo(one(row("7", "FAILED", "NonZeroExitCode", code << 8)).exitCode())
                .hasValue(code);
    }

    @Test
    void aJobThatEndedWithinItsGraceTimeWasPreempted() {
        Observation job = one("7|COMPLETED|None|0|1798908634|1798908635|1798908639|n2|ada|scavenge|1798908639||job");
        assertThat(job.outcome()).contains(Outcome.PREEMPTED);
        assertThat(job.exitCode()).isEmpty();
    }

    /** Recorded with a Prolog that fails after three seconds. Root cancelled the second job meanwhile. */
    @Test
    void aFailedPrologIsTheNodesFaultUnlessSomeoneCancelledFirst() {
        ScriptedTransport answers = ScriptedTransport.printing(
                squeue(
                        "16|CANCELLED|None|0:0|1798908766|1798908767|1798908770|n1|ada|short|N/A|" + MARK + "|p3",
                        "17|CANCELLED|None|0:0|1798908766|1798908767|1798908768|n2|ada|short|N/A||p4",
                        "18|CANCELLED|None|143:0|1798908700|1798908701|1798908770|n1|ada|short|N/A||ran",
                        "19|CANCELLED|None|0:0|1798908766|1798908767|1798908770|n3|ada|short|N/A||other"),
                "n1|1798908770|Prolog error\nn2|1798908770|Prolog error\nn3|1798908770|new disk\n");
        List<Observation> rows = slurm.query(answers, Set.of("16", "17", "18", "19"), false);
        assertThat(rows)
                .extracting(job -> job.outcome().orElseThrow())
                .containsExactly(Outcome.NODE_FAILED, Outcome.CANCELLED, Outcome.CANCELLED, Outcome.CANCELLED);
        assertThat(rows.get(0).token()).isEqualTo(Submissions.TOKEN);
    }

    @ParameterizedTest
    @CsvSource({"CANCELLED by 0,NODE_FAILED", "CANCELLED by 1001,CANCELLED"})
    void theAccountsNameRootForAFailedProlog(String state, Outcome outcome) {
        ScriptedTransport answers = ScriptedTransport.printing(
                sacct("7|" + state + "|0:0|1800000000|1800000001|1800000002|n1|ada|short|00:00:00|||job"),
                "n1|1800000002|Prolog error\n");
        assertThat(slurm.history(answers, Set.of("7"), SUBMITTED).orElseThrow())
                .extracting(job -> job.outcome().orElseThrow())
                .containsExactly(outcome);
    }

    @Test
    void onlyAFollowedJobThatWasCancelledAsItStartedCostsASecondCommand() {
        ScriptedTransport answers = ScriptedTransport.printing(squeue(
                row("6", "CANCELLED", "None", "0:0"),
                row("7", "CANCELLED", "None", "0:15"),
                "8|CANCELLED|None|0:0|1800000000|1800000010|1800000010||ada|short|N/A||waited"));
        assertThat(slurm.query(answers, Set.of("7", "8"), false)).hasSize(3);
        assertThat(answers.commands()).hasSize(1);
    }

    @Test
    void aHeterogeneousJobIsFoundByItsPlainNumberAndByItsParts() {
        assertThat(query(squeue(row("7+1", "RUNNING", "None", 0), row("7+0", "RUNNING", "None", 0))))
                .extracting(Observation::job)
                .containsExactly("7+1", "7+0", "7");
    }

    @Test
    void oneOddRowSpoilsNoOther() {
        List<Observation> rows = query("Maintenance on Monday\nCLUSTER: east\n"
                + squeue(
                        row("7_[4,6-10:2%2]", "PENDING", "JobArrayTaskLimit", 0),
                        "what is this|RUNNING",
                        "8|PENDING",
                        row("9_[1,4,7...]", "PENDING", "None", 0),
                        "10+1|RUNNING|None|x|y|z||n[|bob|short||two\nlines|a\n\ufffd b",
                        row("7_2", "RUNNING", "None", 0))
                + "Goodbye\n");
        assertThat(rows).extracting(Observation::job).containsExactly("7", "8", "9", "10+1", "7");
        assertThat(rows.get(0).tasks()).contains(Indices.of(4, 6, 8, 10));
        assertThat(rows.get(3).name()).isEqualTo("a\n\ufffd b");
        assertThat(rows.get(4).tasks()).contains(Indices.of(2));
        assertThat(rows.get(4).token()).isEqualTo(Submissions.TOKEN);
        assertThat(rows.get(4).usage().hosts()).containsExactly("n1", "n2");
    }

    @Property(seed = "4")
    void noTextInANameHidesTheNextJob(
            @ForAll @StringLength(max = 30) @Chars({'\n', '\r', '\u001e', '\u001f', ' ', 'x', '[', '_'}) String name) {
        assertThat(query(squeue(row("7", "RUNNING", "None", 0) + name, row("8", "RUNNING", "None", 0))))
                .extracting(Observation::job)
                .containsExactly("7", "8");
    }

    @Test
    void onlyAWholeAnswerCanLeaveAJobOut() {
        assertThat(query(squeue())).isEmpty();
        for (String answer : List.of("", "<html>502</html>\n", squeue() + "7\u001fRUNN")) {
            assertThatThrownBy(() -> query(answer))
                    .isInstanceOf(SchedulerException.class)
                    .hasMessageContaining("not a whole list");
        }
        ScriptedTransport down = ScriptedTransport.failing(
                1, "slurm_load_jobs error: Unable to contact slurm controller (connect failure)");
        assertThatThrownBy(() -> slurm.query(down, Set.of("7"), true))
                .isInstanceOf(SchedulerUnavailableException.class);
        assertThat(slurm.query(
                        ScriptedTransport.failing(1, "slurm_load_jobs error: Invalid job id specified"),
                        Set.of("7"),
                        true))
                .isEmpty();
    }

    @Test
    void aHundredThousandJobsTakeOneCommand() {
        ScriptedTransport answers = ScriptedTransport.printing(squeue(IntStream.rangeClosed(1, 100_000)
                .mapToObj(id -> row(Integer.toString(id), "RUNNING", "None", 0))
                .toArray(String[]::new)));
        assertThat(slurm.query(answers, Set.of("1", "2"), false)).hasSize(100_000);
        assertThat(answers.commands().get(0).words())
                .contains("--me", "--all", "--states=all")
                .noneMatch(word -> word.contains("--clusters"));
    }

    @Test
    void manyIdsAreSplitBySize() {
        Set<String> jobs = IntStream.range(10_000_000, 10_030_000)
                .mapToObj(Integer::toString)
                .collect(toSet());
        ScriptedTransport answers = ScriptedTransport.printing(sacct(), sacct(), sacct());
        assertThat(slurm.history(answers, jobs, SUBMITTED)).contains(List.of());
        List<String> lists = Lists.transform(answers.commands(), command -> Iterables.getLast(command.words()));
        assertThat(lists).allSatisfy(list -> assertThat(list.length()).isLessThan(128 << 10));
        assertThat(new HashSet<>(
                        Splitter.on(',').splitToList(String.join(",", lists).replace("--jobs=", ""))))
                .isEqualTo(jobs);
    }

    @Test
    void aJobOfAnotherClusterIsAskedForThere() {
        ScriptedTransport answers = ScriptedTransport.printing(squeue(row("7_1", "RUNNING", "None", 0)));
        assertThat(slurm.query(answers, Set.of("7;east"), false))
                .extracting(Observation::job)
                .containsExactly("7;east");
        assertThat(answers.commands().get(0).words()).contains("--clusters=east");
    }

    @Test
    void historyTakesTheStateFromTheJobAndTheMemoryFromItsSteps() {
        List<Observation> rows = slurm.history(
                        ScriptedTransport.printing(
                                sacct(
                                        "7_1|TIMEOUT|0:0|1800000000|1800000001|1800000090|n1|ada|short|01:02.500|||job",
                                        "7_1.batch|CANCELLED|0:15|1800000001|1800000001|1800000091|n1|||00:01.000|2048K||batch",
                                        "7_1.0|CANCELLED|0:15|1800000001|1800000001|1800000091|n1|||01:01.500|5242880||a.out",
                                        "7_[2-9%2]|CANCELLED by 1001|0:0|1800000000|1800000090|1800000090|None assigned|ada|short|00:00:00|||job")),
                        Set.of("7"),
                        SUBMITTED)
                .orElseThrow();
        assertThat(rows)
                .extracting(job -> job.outcome().orElseThrow())
                .containsExactly(Outcome.TIMED_OUT, Outcome.CANCELLED);
        assertThat(rows.get(0).exitCode()).isEmpty();
        assertThat(rows.get(0).usage().peakMemory()).contains(Memory.mib(5));
        assertThat(rows.get(0).usage().cpuTime()).contains(Duration.ofMillis(62_500));
        assertThat(rows.get(1).usage().startTime()).isEmpty();
    }

    @Test
    void anOlderJobOfTheSameNumberIsNotThisOne() {
        ScriptedTransport answers = ScriptedTransport.printing(
                sacct("7|COMPLETED|0:0|1700000000|1700000001|1700000002|n1|bob|short|00:00:00|||old"));
        assertThat(slurm.history(answers, Set.of("7"), SUBMITTED)).contains(List.of());
    }

    @Test
    void noAccountingIsNotAnOutage() {
        assertThat(slurm.history(
                        ScriptedTransport.failing(1, "Slurm accounting storage is disabled\n"), Set.of("7"), SUBMITTED))
                .isEmpty();
        ScriptedTransport without = new ScriptedTransport();
        without.without("sacct");
        assertThat(slurm.history(without, Set.of("7"), SUBMITTED)).isEmpty();
        ScriptedTransport down =
                ScriptedTransport.failing(1, "sacct: error: Problem talking to the database: Connection refused");
        assertThatThrownBy(() -> slurm.history(down, Set.of("7"), SUBMITTED))
                .isInstanceOf(SchedulerUnavailableException.class);
    }

    @Test
    void theTokenSearchSkipsARefusedJobAndLooksBackPastMidnight() {
        ScriptedTransport answers = ScriptedTransport.printing(
                squeue("6|FAILED|BadConstraints|1|1800000000|1800000000|1800000000||ada|short|N/A|" + MARK + "|job"),
                sacct("7_3|COMPLETED|0:0|1800000000|1800000001|1800000002|n1|ada|short|00:00:00||" + MARK + "|job"));
        assertThat(slurm.find(answers, Submissions.TOKEN, Instant.parse("2027-01-15T00:00:05Z")))
                .contains("7");
        assertThat(answers.commands().get(1).words()).contains("--starttime=2027-01-14");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "n1;n1",
                "n[08-10,3],g-1;n08 n09 n10 n3 g-1",
                "r[1-2]c[1-2];r1c1 r1c2 r2c1 r2c2",
                "None assigned;''",
                "n[1-999999999];''"
            })
    void expandsHostLists(String list, String hosts) {
        assertThat(String.join(" ", HostList.expand(list))).isEqualTo(hosts);
    }

    @Property(seed = "5")
    void idsAreReadAsTheyAreWritten(
            @ForAll @IntRange(min = 1) int number,
            @ForAll @IntRange(min = -1, max = 4_000_000) int task,
            @ForAll boolean elsewhere) {
        String job = number + (elsewhere ? ";east" : "");
        NativeId id = task < 0 ? NativeId.of(job) : NativeId.of(job, task);
        assertThat(slurm.parse(slurm.format(id))).contains(id);
        assertThat(slurm.parse("-" + slurm.format(id))).isEmpty();
    }
}
