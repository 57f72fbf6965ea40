package io.github.jqsub.nextflow;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Usage;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndingTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            SUCCEEDED,     0,   0,
            FAILED,        3,   3,
            FAILED,        ,    2147483647, The job ended as FAILED: why
            OUT_OF_MEMORY, 0,   137, The job ended as OUT_OF_MEMORY (exit status 137): why
            TIMED_OUT,     143, 140, The job ended as TIMED_OUT (exit status 140): why
            PREEMPTED,     0,   143, The job ended as PREEMPTED (exit status 143): why
            NODE_FAILED,   ,    143, The job ended as NODE_FAILED (exit status 143): why
            CANCELLED,     0,   143, The job ended as CANCELLED (exit status 143): why
            LOST,          ,    143, The job ended as LOST (exit status 143): why
            """)
    void theOutcomeOutranksTheExitCode(Outcome outcome, Integer code, int status, String cause) {
        JobResult result = new JobResult(
                JobId.parse("1"),
                Optional.empty(),
                1,
                outcome,
                code == null ? OptionalInt.empty() : OptionalInt.of(code),
                OptionalInt.empty(),
                "why\nthe log",
                Usage.UNKNOWN);
        assertThat(Ending.of(result)).isEqualTo(new Ending(status, Optional.ofNullable(cause)));
    }
}
