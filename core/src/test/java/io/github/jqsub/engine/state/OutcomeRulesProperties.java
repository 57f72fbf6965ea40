package io.github.jqsub.engine.state;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.spi.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutcomeRulesProperties {
    private static final Instant NOW = Instant.ofEpochSecond(1000);

    @Provide
    Arbitrary<Evidence> evidence() {
        return Combinators.combine(
                        Arbitraries.of("", "start t 1 0 h;\n"),
                        Arbitraries.of(
                                "",
                                "0 -",
                                "0 -,CONT,TERM",
                                "0 -,OOM",
                                "0 -,WARNED",
                                "0 -,XCPU",
                                "0 -,PREEMPTED",
                                "0 -,TERM,WARNED",
                                "1 -,TERM,OOM",
                                "0 -,ASK",
                                "1 -",
                                "137 -",
                                "143 -,TERM"),
                        Arbitraries.of(Outcome.class).injectNull(0.3),
                        Arbitraries.of(0, 30, 600).injectNull(0.3),
                        Arbitraries.of(true, false))
                .as((start, end, told, goneFor, withoutHistory) -> {
                    Evidence evidence = Evidence.NONE;
                    evidence = evidence.withRecord(ExitRecord.parse(
                            start + (start.isEmpty() || end.isEmpty() ? "" : "end " + end + " 5 0 0 0;\n")));
                    if (goneFor != null) {
                        evidence = evidence.goneBy(NOW.minusSeconds(goneFor));
                        evidence = told == null
                                ? evidence
                                : evidence.endedAs(
                                        Observation.of("1", "X").ended(told).build());
                    }
                    evidence =
                            evidence.withHistory(withoutHistory ? Evidence.History.NOT_KEPT : Evidence.History.ANSWERS);
                    return evidence;
                });
    }

    @Property(seed = "5", tries = 20)
    void aKillAtTheLimitOnCpuTimeIsATimeOut(@ForAll @IntRange(max = 12) int seconds) {
        Evidence evidence = Evidence.NONE;
        evidence = evidence.withRecord(ExitRecord.parse(
                "start jqaaaaaaaaaaaa 1 1 host;\n0m0s 0m0s\n0m" + seconds + ".9s 0m0s\nend 137 - 20 0 0 0;\n"));
        evidence = evidence.goneBy(NOW);
        evidence =
                evidence.endedAs(Observation.of("1", "F").ended(Outcome.FAILED).build());
        assertThat(outcome(evidence, false)).hasValue(seconds >= 9 ? Outcome.TIMED_OUT : Outcome.FAILED);
    }

    private static Optional<Outcome> outcome(Evidence evidence, boolean cancelled) {
        Verdict verdict = new OutcomeRules(
                        evidence,
                        NOW,
                        Duration.ofSeconds(60),
                        cancelled,
                        false,
                        false,
                        Optional.of(Duration.ofMinutes(1)),
                        Optional.of(Duration.ofSeconds(10)),
                        Set.of("XCPU"))
                .verdict();
        return verdict instanceof Verdict.End end ? Optional.of(end.outcome()) : Optional.empty();
    }

    @Property(seed = "5", tries = 2000)
    void successNeedsTheJobsOwnUndisturbedExitOfZero(@ForAll("evidence") Evidence evidence, @ForAll boolean cancelled) {
        ExitRecord.Exit exit = evidence.record().exit();
        boolean succeeded = outcome(evidence, cancelled).equals(Optional.of(Outcome.SUCCEEDED));
        if (exit == null) {
            assertThat(succeeded).isFalse();
        } else if (exit.code() == 0 && exit.notes().isEmpty()) {
            assertThat(succeeded).isTrue();
        } else if (succeeded) {
            assertThat(exit.code()).isZero();
            assertThat(exit.notes()).doesNotContain("OOM", "WARNED", "XCPU", "PREEMPTED");
            assertThat(evidence.outcome().orElse(Outcome.SUCCEEDED)).isIn(Outcome.SUCCEEDED, Outcome.FAILED);
        }
    }

    @Property(seed = "8")
    void anOrdinaryExitCodeWaitsForARecordThatIsLate(@ForAll @IntRange(min = 1, max = 94) int code) {
        Evidence evidence = Evidence.NONE;
        evidence = evidence.endedAs(
                Observation.of("1", "X").ended(Outcome.FAILED).exitCode(code).build());
        evidence = evidence.goneBy(NOW.minusSeconds(5));
        assertThat(outcome(evidence, false)).isEmpty();
        evidence = evidence.goneBy(NOW.minusSeconds(60));
        assertThat(outcome(evidence, false)).contains(Outcome.FAILED);
    }

    @Property(seed = "6", tries = 2000)
    void aJobInTheQueueWithNoExitHasNotEnded(@ForAll("evidence") Evidence evidence, @ForAll boolean cancelled) {
        evidence = evidence.inQueue(evidence.seen());
        evidence = evidence.withRecord(new ExitRecord(evidence.record().start(), null, false, null, null, false));
        assertThat(outcome(evidence, cancelled)).isEmpty();
    }

    @Test
    void aJobWhoseRecordWasClearedIsLostAndBlamesNoNode() {
        Evidence evidence = Evidence.NONE;
        evidence = evidence.withRecord(ExitRecord.parse("start token 1 5 node;\n"));
        evidence = evidence.withRecordSpoilt(true);
        evidence = evidence.endedAs(
                Observation.of("1", "X").ended(Outcome.SUCCEEDED).exitCode(0).build());
        evidence = evidence.goneBy(NOW.minusSeconds(60));
        assertThat(outcome(evidence, false)).contains(Outcome.LOST);
    }

    /** The columns: the end in the record, "started" or nothing; the scheduler's word and code; the outcome. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        started                 | SUCCEEDED | 0  | NODE_FAILED
                                | SUCCEEDED | 0  | NODE_FAILED
        started                 | FAILED    | 97 | LOST
                                | FAILED    | 97 | FAILED
        0 -,PREEMPTED 5         | FAILED    | 1  | PREEMPTED
        0 -,PREEMPTED 5         | CANCELLED |    | CANCELLED
        0 -,WARNED 5            | FAILED    | 1  | TIMED_OUT
        0 -,TERM,WARNED 5       | TIMED_OUT |    | TIMED_OUT
        0 -,TERM,WARNED 5       | CANCELLED |    | CANCELLED
        143 -,CONT,TERM,OOM 5   | CANCELLED |    | CANCELLED
        143 -,CONT,TERM,OOM 5   | FAILED    | 143 | OUT_OF_MEMORY
        143 -,TERM 5            | FAILED    | 96 | NODE_FAILED
        0 -,CONT 70             |           |    | SUCCEEDED
        143 -,CONT,TERM 70      |           |    | TIMED_OUT
        143 -,CONT,TERM 900     |           |    | CANCELLED
        """)
    void aJobWithAMinutesLimitEndsAs(String end, Outcome told, Integer code, Outcome expected) {
        Evidence evidence = Evidence.NONE;
        evidence = evidence.withRecord(ExitRecord.parse(
                end == null ? "" : "start t 1 0 h;\n" + (end.equals("started") ? "" : "end " + end + " 0 0 0;\n")));
        evidence = evidence.goneBy(NOW.minusSeconds(60));
        if (told != null) {
            Observation.Builder row = Observation.of("1", "X").ended(told);
            evidence = evidence.endedAs((code == null ? row : row.exitCode(code)).build());
        }
        assertThat(outcome(evidence, false)).contains(expected);
    }
}
