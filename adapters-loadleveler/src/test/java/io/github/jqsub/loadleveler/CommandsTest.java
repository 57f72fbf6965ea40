package io.github.jqsub.loadleveler;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.testkit.ScriptedTransport;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The answers here are synthetic: they follow the formats that the manuals describe. */
class CommandsTest {
    private static final SchedulerAdapter ADAPTER = LoadLeveler.adapter();
    private static final String NO_JOBS = "llq: There is currently no job status to report.\n";
    private static final String NO_CONTACT = "2539-463 Cannot connect to fe \"LoadL_negotiator\" on port 9614.";
    private static final String NOT_SUBMITTED = "\nllsubmit: 2512-051 This job has not been submitted to LoadLeveler.";

    private static String row(String id, String state, String code) {
        return id + "!" + state + "!" + code + "!0!user10!small!03/25/2014 13:40!!!name\n";
    }

    private static Accepted submit(ScriptedTransport replies) {
        Rendered job = Rendered.at(Rendered.ANYWHERE, JobSpec.command("x"));
        return ADAPTER.submit(replies, job.submission("x", 1, OptionalInt.empty(), false), "script");
    }

    private static List<Observation> query(ScriptedTransport replies) {
        return ADAPTER.query(replies, Set.of("fe.example.org.7"), false);
    }

    @Test
    void theIdIsFoundAmongAFiltersLines() {
        ScriptedTransport replies = ScriptedTransport.printing(
                "budget 12.5 left\nllsubmit: The job \"fe.example.org.7\" with 3 job steps has been submitted.\n");
        assertThat(submit(replies)).isEqualTo(new Accepted("fe.example.org.7", "budget 12.5 left"));
        assertThat(replies.commands().get(0).input()).isEqualTo("script");
        assertThat(replies.commands().get(0).directory()).contains("/spool/a $(b)");
    }

    @Test
    void onlyAClearAnswerCountsAsNotSubmitted() {
        assertThatThrownBy(() -> submit(ScriptedTransport.failing(255, "Wall_Clock_Limit too small" + NOT_SUBMITTED)))
                .isExactlyInstanceOf(JobRejectedException.class)
                .hasMessageContaining("too small");
        assertThatThrownBy(() -> submit(ScriptedTransport.failing(255, NO_CONTACT + NOT_SUBMITTED)))
                .isExactlyInstanceOf(SchedulerUnavailableException.class);
        for (ScriptedTransport inDoubt : List.of(
                ScriptedTransport.failing(1, NO_CONTACT),
                ScriptedTransport.failing(-1, ""),
                ScriptedTransport.failing(139, "crash"),
                ScriptedTransport.printing("???"))) {
            assertThatThrownBy(() -> submit(inDoubt)).isExactlyInstanceOf(SchedulerException.class);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "I,,PENDING,",
        "NQ,,PENDING,",
        "V,,PENDING,",
        "H,,HELD,",
        "S,,HELD,",
        "P,,RUNNING,",
        "CP,,RUNNING,",
        "E,,SUSPENDED,",
        "ZZ,,,",
        "C,,ENDED,",
        "C,0,ENDED,SUCCEEDED",
        "C,256,ENDED,FAILED",
        "C,9,ENDED,FAILED",
        "RM,0,ENDED,CANCELLED",
        "NR,,ENDED,DEPENDENCY_FAILED",
        "TX,0,ENDED,FAILED"
    })
    void statesAreReadUnderTheLongSpellingOfTheId(String word, String code, JobState state, Outcome outcome) {
        assertThat(query(ScriptedTransport.printing(
                        row("fe.7.0", word, requireNonNullElse(code, "")) + row("other.7.0", "R", ""))))
                .singleElement()
                .satisfies(seen -> {
                    assertThat(seen.job()).isEqualTo("fe.example.org.7");
                    assertThat(seen.state()).isEqualTo(Optional.ofNullable(state));
                    assertThat(seen.outcome()).isEqualTo(Optional.ofNullable(outcome));
                });
    }

    @Test
    void anEmptyQueueIsToldFromAFailedQuery() {
        assertThat(query(ScriptedTransport.printing(NO_JOBS))).isEmpty();
        assertThat(query(ScriptedTransport.failing(1, NO_JOBS))).isEmpty();
        for (ScriptedTransport failed : List.of(
                ScriptedTransport.failing(1, NO_CONTACT),
                ScriptedTransport.printing("<html>"),
                new ScriptedTransport().then(0, NO_JOBS, "llq: " + NO_CONTACT),
                new ScriptedTransport().then(-1, row("fe.7.0", "R", ""), ""))) {
            assertThatThrownBy(() -> query(failed)).isInstanceOf(SchedulerUnavailableException.class);
        }
    }

    @ParameterizedTest
    @CsvSource({"14:47:00,TIMED_OUT", "14:46:59,CANCELLED"})
    void aRemovedStepTimedOutIfItRanForItsWholeLimit(String end, Outcome outcome) {
        String details = """
                ===== Job Step fe.7.0 =====
                             Status: Removed
                      Dispatch Time: Tue Mar 25 13:47:00 2014
                    Completion Date: Tue Mar 25 %s CET 2014
                Wall Clk Hard Limit: 01:00:00 (3600 seconds)
                """.formatted(end);
        assertThat(query(ScriptedTransport.printing("fe.7.0!RM!!0!u!c!!03/25/2014 13:47!n1!x")
                                .then(0, details, ""))
                        .get(0)
                        .outcome())
                .contains(outcome);
        assertThat(ADAPTER.history(ScriptedTransport.printing(details), Set.of("fe.7"), Instant.EPOCH)
                        .orElseThrow()
                        .get(0)
                        .outcome())
                .contains(outcome);
    }

    @ParameterizedTest
    @CsvSource({"01:00:00,TIMED_OUT", "36500+00:00:00,CANCELLED"})
    void aStepThatIsBeingRemovedIsJudgedByTheTimeSoFar(String limit, Outcome outcome) {
        String details =
                "===== Job Step fe.7.0 =====\nStatus: Remove Pending\nDispatch Time: Tue Mar 25 13:47:00 2014\nWall Clk Hard Limit: "
                        + limit;
        assertThat(query(ScriptedTransport.printing("fe.7.0!RP!!0!u!c!!03/25/2014 13:47!n1!x")
                                .then(0, details, ""))
                        .get(0)
                        .outcome())
                .contains(outcome);
    }

    @Test
    void aStepThatLeavesBetweenTwoCommandsIsNotCalledCancelled() {
        ScriptedTransport replies = ScriptedTransport.printing("fe.7.0!RP!!0!u!c!!03/25/2014 13:47!n1!x")
                .then(0, "llq: There is currently no job status to report.", "");
        assertThat(query(replies)).isEmpty();
    }

    @Test
    void unreadableAccountingMeansNoHistory() {
        ScriptedTransport replies =
                ScriptedTransport.failing(1, "no history file").then(1, "", "no history file");
        assertThat(ADAPTER.history(replies, Set.of("fe.7"), Instant.EPOCH)).isEmpty();
    }

    @Test
    void aSubmissionIsFoundByTheTokenInItsStepNames() {
        String listing = row("fe.6.0", "R", "") + "fe.7.4!I!!jq_jqabcdefghijkl_5!u!c!!!!x\n";
        assertThat(ADAPTER.find(ScriptedTransport.printing(listing), "jqabcdefghijkl", Instant.EPOCH))
                .contains("fe.7");
        assertThat(ADAPTER.find(ScriptedTransport.printing(listing), "jqabcdefghijkm", Instant.EPOCH))
                .isEmpty();
    }

    @Test
    void aFailedControlCommandIsBlamedOnlyOnStepsThatAreStillThere() {
        NativeId live = NativeId.of("fe.7", 2);
        ScriptedTransport replies =
                ScriptedTransport.failing(1, "not permitted").then(0, row("fe.7.1", "R", ""), "");
        assertThat(ADAPTER.control(replies, Action.CANCEL, List.of(live, NativeId.of("fe.8"))))
                .isEqualTo(Map.of(live, "not permitted"));
        assertThat(replies.lines().get(0)).isEqualTo("llcancel fe.7.1 fe.8");
    }

    @Test
    void aLongListingTakesOneCommand() {
        String listing = IntStream.range(0, 100_000)
                .mapToObj(n -> row("fe." + n + ".0", "I", ""))
                .collect(joining());
        Set<String> jobs =
                IntStream.range(0, 100_000).mapToObj(n -> "fe.example.org." + n).collect(toSet());
        ScriptedTransport replies = ScriptedTransport.printing(listing);
        assertThat(ADAPTER.query(replies, jobs, false)).hasSize(100_000);
        assertThat(replies.commands()).hasSize(1);
    }

    @Test
    void discoveryPicksTheTightestClassThatTheUserMayUse() {
        String classes = """
                =============== Class short ===============
                        Wall_clock_limit: 01:00:00, 00:59:00 (3600 seconds, 3540 seconds)
                                Max_node: 2
                =============== Class staff ===============
                           Include_Users: user11 user12
                        Wall_clock_limit: 05:00:00, undefined
                =============== Class long ===============
                        Wall_clock_limit: 2+00:00:00, undefined
                                Max_node: -1
                """;
        Site site = ADAPTER.discover(
                ScriptedTransport.printing(classes).then(0, "Total Machines   8 machines  0  jobs", ""));
        Function<ResourceRequest, Optional<String>> choice = request ->
                site.place(JobSpec.command("x").withResources(request)).queueToName();
        assertThat(choice.apply(ResourceRequest.serial())).isEmpty();
        assertThat(choice.apply(ResourceRequest.serial().withWallTime(Duration.ofHours(1))))
                .contains("short");
        assertThat(choice.apply(ResourceRequest.serial().withWallTime(Duration.ofHours(2))))
                .contains("long");
        assertThat(choice.apply(ResourceRequest.wholeNodes(3).withWallTime(Duration.ofHours(1))))
                .contains("long");
        assertThatThrownBy(() -> choice.apply(ResourceRequest.wholeNodes(9))).isInstanceOf(JobRejectedException.class);
        assertThatThrownBy(
                        () -> ADAPTER.discover(ScriptedTransport.printing("???").then(0, "", "")))
                .hasMessageContaining("llclass");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Your quota request has been submitted, try again later", "Call 2539-463 for an account"})
    void aFiltersRefusalIsOneWhateverItSays(String words) {
        for (String end : List.of("", NOT_SUBMITTED)) {
            assertThatThrownBy(() -> submit(ScriptedTransport.failing(255, words + end)))
                    .isExactlyInstanceOf(JobRejectedException.class)
                    .hasMessageContaining(words);
        }
    }

    @ParameterizedTest
    @CsvSource({"I,false", "H,false", "S,true", "HS,true"})
    void onlyAHoldThatTheOwnerCannotLiftIsStuck(String state, boolean stuck) {
        Observation row =
                query(ScriptedTransport.printing(row("fe.7.0", state, ""))).get(0);
        assertThat(row.stuck()).isEqualTo(stuck);
        assertThat(row.usage().submitTime()).isPresent();
    }

    @ParameterizedTest
    @CsvSource({"class = a,my_job", "JOB_NAME = own,own", "job_name = own.$(jobid),''"})
    void theNativeNameIsKnownUnlessLoadLevelerFillsItIn(String option, String name) {
        Rendered job = Rendered.at(Rendered.ANYWHERE, JobSpec.command("x").withNativeOption("loadleveler", option));
        assertThat(ADAPTER.nativeName(job.submission("my job", 1, OptionalInt.empty(), false)))
                .isEqualTo(name);
    }
}
