package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ParentsByKeyTest extends InSpool {
    private static final JobSpec PARENT = JobSpec.shell("exit 3").withKey("parent");
    private static final JobSpec CHILD = JobSpec.command("true").withKey("child");

    @Test
    void aGraphSurvivesBeingMapped() {
        JobSpec[] copies = Stream.of(CHILD.afterSuccessOf(PARENT), PARENT)
                .map(spec -> spec.withTag("a", "b"))
                .toArray(JobSpec[]::new);
        assertThat(run(copies)).map(JobResult::outcome).containsExactly(Outcome.DEPENDENCY_FAILED, Outcome.FAILED);
    }

    @Test
    void aKeyMayBeThatOfAnEarlierProgram() {
        run(PARENT);
        assertThat(run(CHILD.afterEndOf("parent"), MARK.afterSuccessOf("parent")))
                .map(JobResult::outcome)
                .containsExactly(Outcome.SUCCEEDED, Outcome.DEPENDENCY_FAILED);
    }

    @Test
    void anUnknownKeyAndACircleAreRefusedByName() {
        assertThatThrownBy(() -> run(CHILD.afterSuccessOf("typo"))).hasMessageContaining("\"typo\", which is neither");
        assertThatThrownBy(() -> run(CHILD.afterSuccessOf("parent"), PARENT.afterEndOf("child")))
                .hasMessageContaining("for itself");
        assertThatThrownBy(() -> run(MARK.afterSuccessOf("k"))).hasMessageContaining("for itself");
        assertThat(marks()).isZero();
    }
}
