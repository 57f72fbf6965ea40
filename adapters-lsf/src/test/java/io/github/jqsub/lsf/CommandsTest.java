package io.github.jqsub.lsf;

import static io.github.jqsub.lsf.Fixtures.IBM;
import static io.github.jqsub.lsf.Fixtures.TOKEN;
import static io.github.jqsub.lsf.Fixtures.VOLCLAVA;
import static io.github.jqsub.lsf.Fixtures.json;
import static io.github.jqsub.lsf.Fixtures.recorded;
import static io.github.jqsub.lsf.Fixtures.submission;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.api.Signal;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.ParentGoneException;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.testkit.ScriptedTransport;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandsTest {
    private static final JobSpec PLAIN = JobSpec.command("true");
    private static final String ACCEPTED = "bsub -o /dev/null -J fails -Jd jqsub:jqaaaaaaaaaaaa exit 3";

    private static Accepted submit(Transport transport) {
        return IBM.submit(transport, submission(IBM, PLAIN, 2, "/spool", List.of()), "script");
    }

    @Test
    void theScriptIsTheInputOfACommandThatDoesNotWait() {
        ScriptedTransport transport = recorded(ACCEPTED);
        assertThat(submit(transport).job()).isEqualTo("1");
        Command bsub = transport.commands().get(0);
        assertThat(bsub.words()).containsExactly("bsub", "-o", "/spool/" + TOKEN + ".%I.log");
        assertThat(bsub.input()).isEqualTo("script");
        assertThat(bsub.variables()).containsEntry("LSB_NTRIES", "1");
        assertThat(Stream.of("BSUB_QUIET", "LSB_JOBID", "LSF_ENVDIR", "OTHER").filter(bsub.hidden()))
                .containsExactly("BSUB_QUIET", "LSB_JOBID");
    }

    @Test
    void aSpoolWithAPlaceholderInItsNameIsNotNamed() {
        ScriptedTransport transport = recorded(ACCEPTED);
        IBM.submit(transport, submission(IBM, PLAIN.withoutInheritedEnvironment(), 1, "/100%J", List.of()), "");
        Command bsub = transport.commands().get(0);
        assertThat(bsub.words()).endsWith(TOKEN + ".log");
        assertThat(bsub.directory()).contains("/100%J");
        assertThat(Stream.of("LSF_ENVDIR", "PATH", "OTHER").filter(bsub.hidden()))
                .containsExactly("OTHER");
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {
                "bsub -q nope true, JobRejectedException", "bsub -q short -W 61 true, JobRejectedException",
                        "bsub -R a -R b true, JobRejectedException",
                "bsub -gpu num=1 true, JobRejectedException", "bsub -w 'ended(999)' true, ParentGoneException",
                        "bsub -H -J 'many[1-20]' true, QueueFullException",
                "bsub true, SchedulerUnavailableException", "bsub false, SchedulerUnavailableException"
            })
    void aRecordedFailureIsOfItsKind(String command, String kind) {
        assertThatThrownBy(() -> submit(recorded(command)))
                .extracting(e -> e.getClass().getSimpleName())
                .isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource({
        "0, '', '', SchedulerException",
        "-1, '', LSF is down. Please wait ..., SchedulerException",
        "255, '', Failed in an LSF library call: Communication time out. Job not submitted., SchedulerException",
        "255, Job <7> is submitted to queue <a>., Request aborted by esub. Job not submitted., SchedulerException",
        "0, Job is submitted to <7> project., '', SchedulerException",
        "0, '', Request aborted by esub. Job not submitted., JobRejectedException",
        "255, '', 'the licence server said: Connection refused by server\nRequest aborted by esub. Job not submitted.', JobRejectedException"
    })
    void noMoreIsClaimedThanIsKnown(int code, String stdout, String stderr, String kind) {
        assertThatThrownBy(() -> submit(new ScriptedTransport().then(code, stdout, stderr)))
                .extracting(e -> e.getClass().getSimpleName())
                .isEqualTo(kind);
    }

    @Test
    void aFiltersRemarksAreKeptAsAWarning() {
        assertThat(submit(ScriptedTransport.printing(
                        "Job is submitted to <77> project.\r\nJob <8> is submitted to queue <a>.\r\n")))
                .isEqualTo(new Accepted("8", "Job is submitted to <77> project."));
    }

    @Test
    void tooManyParentsAreLeftToTheEngine() {
        List<NativeId> parents = IntStream.range(1, 200)
                .mapToObj(task -> NativeId.of("123456", task))
                .toList();
        assertThatThrownBy(() -> IBM.submit(new ScriptedTransport(), submission(IBM, PLAIN, 1, "/s", parents), ""))
                .isInstanceOf(ParentGoneException.class);
    }

    @Test
    void aTrialIsAHeldJobThatIsRemoved() {
        ScriptedTransport transport = recorded(ACCEPTED).then(0, "Job <1> is being terminated\n", "");
        Submission job = submission(IBM, PLAIN, 1, "/s", List.of());
        assertThat(IBM.verify(transport, job, "rm data").accepted()).isTrue();
        assertThat(transport.lines()).containsExactly("bsub -H -o /dev/null", "bkill 1");
        assertThat(transport.commands().get(0).input()).doesNotContain("rm data");
        assertThat(IBM.verify(recorded("bsub -q nope true"), job, "").accepted())
                .isFalse();
    }

    @Test
    void jobsThatHaveEndedOrAreUnknownAreNoFailure() {
        List<NativeId> ids = List.of(NativeId.of("3"), NativeId.of("2", 2), NativeId.of("1"), NativeId.of("999"));
        ScriptedTransport transport = recorded("bkill 3 2[2] 1 999", "bstop 2");
        assertThat(IBM.control(transport, Action.CANCEL, ids)).isEmpty();
        assertThat(IBM.control(transport, Action.RELEASE, List.of(NativeId.of("2"))))
                .isEmpty();
        assertThat(transport.lines()).containsExactly("bkill 3 2[2] 1 999", "bresume 2");
        assertThat(IBM.control(
                        ScriptedTransport.failing(255, "Job <2[2]>: User permission denied\n"), Action.CANCEL, ids))
                .containsOnlyKeys(NativeId.of("2", 2));
        assertThatThrownBy(() -> IBM.control(recorded("bkill 1"), Action.CANCEL, ids))
                .isInstanceOf(SchedulerUnavailableException.class);
        assertThatThrownBy(() -> IBM.signal(
                        ScriptedTransport.failing(255, "Job <3>: Job has not started yet\n"), Signal.USR1, ids))
                .hasMessageContaining("not started");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "00", "", "-u", "4294967296", "1 0", "0[1]", "1[0]"})
    void nothingBecomesAKillOfAllJobs(String job) {
        ScriptedTransport transport = new ScriptedTransport();
        assertThatThrownBy(() -> IBM.control(transport, Action.CANCEL, List.of(NativeId.of(job))))
                .isInstanceOf(IllegalArgumentException.class);
        assertThat(IBM.control(transport, Action.CANCEL, List.of())).isEmpty();
        assertThat(transport.commands()).isEmpty();
    }

    @Test
    void aHoldSuspendsNoJobThatRuns() {
        ScriptedTransport transport = ScriptedTransport.printing(
                json("JOBID=1|JOBINDEX=1|STAT=RUN", "JOBID=1|JOBINDEX=2|STAT=PEND", "JOBID=1|JOBINDEX=3|STAT=PEND"), "",
                json("JOBID=1|JOBINDEX=1|STAT=RUN", "JOBID=1|JOBINDEX=2|STAT=USUSP", "JOBID=1|JOBINDEX=3|STAT=PSUSP"),
                        "");
        assertThat(IBM.control(transport, Action.HOLD, List.of(NativeId.of("1"))))
                .isEmpty();
        assertThat(transport.lines())
                .filteredOn(line -> !line.startsWith("bjobs"))
                .containsExactly("bstop 1[2] 1[3]", "bresume 1[2]");
    }

    @Test
    void connectingNamesWhatItFoundInstead() {
        assertThatThrownBy(() ->
                        IBM.connect(ScriptedTransport.printing("IBM Platform LSF Standard 9.1.3.0, Jul 04 2014\n")))
                .hasMessageContainingAll("10.1", "9.1.3");
        assertThatThrownBy(() -> IBM.connect(recorded("lsid 2>&1", "bparams")))
                .isInstanceOf(SchedulerUnavailableException.class);
        assertThatThrownBy(() -> IBM.connect(recorded("lsid", "bparams -l").withVariable("LSF_ENVDIR", "/nowhere")))
                .hasMessageContaining("/nowhere/lsf.conf");
    }

    @Test
    void autoFindsIt(@TempDir Path directory) {
        ScriptedTransport transport =
                ScriptedTransport.printing("IBM Spectrum LSF Community Edition 10.1.0.0, Jun 15 2016\n", "");
        try (Scheduler scheduler = Schedulers.builder("auto")
                .withTransport(transport)
                .withDirectory(directory)
                .connect()) {
            assertThat(scheduler.dialect()).isEqualTo("lsf");
        }
    }

    @Test
    void queuesComeWithTheirLimits() {
        Site site = VOLCLAVA.discover(recorded("bqueues -l -u lava"));
        assertThat(site.queues())
                .map(queue -> queue.name() + " " + queue.isDefault() + " " + queue.access())
                .containsExactly("short false OPEN", "normal true OPEN", "terminal false INTERACTIVE");
        QueueInfo limited = site.queue("short").orElseThrow();
        assertThat(limited.maxWallTime()).contains(Duration.ofHours(1));
        assertThat(limited.defaultWallTime()).contains(Duration.ofMinutes(10));
        assertThat(limited.maxMemory()).contains(Memory.mib(2000));
        assertThat(limited.maxCpus()).hasValue(8);
        assertThat(VOLCLAVA.discover(recorded("bqueues -l -u lava").withVariable("LSB_DEFAULTQUEUE", "short"))
                        .queues())
                .filteredOn(QueueInfo::isDefault)
                .map(QueueInfo::name)
                .containsExactly("short");
    }

    @Test
    void ibmsLimitsShareLinesAndNameAHostModel() {
        QueueInfo queue = IBM.discover(ScriptedTransport.printing("""
                QUEUE: wide
                  -- Closed: on holidays.

                PARAMETERS/STATISTICS
                PRIO NICE STATUS          MAX JL/U JL/P JL/H NJOBS  PEND   RUN SSUSP USUSP  RSV PJOBS
                 30    0  Open:Active       -    -    -    -     0     0     0     0     0    0     0

                DEFAULT LIMITS:
                 MEMLIMIT
                    100 M

                MAXIMUM LIMITS:
                 CPULIMIT                 RUNLIMIT
                 90.0 min of model2       2880.0 min of model2

                 TASKLIMIT  PROCESSLIMIT
                 2 4 128         900

                 CORELIMIT MEMLIMIT
                      0 M   1.5 T
                """)).queues().get(0);
        assertThat(queue.access()).isEqualTo(QueueInfo.Access.OPEN);
        assertThat(queue.maxWallTime()).contains(Duration.ofDays(2));
        assertThat(queue.maxCpus()).hasValue(128);
        assertThat(queue.maxMemory()).contains(Memory.gib(1536));
    }
}
