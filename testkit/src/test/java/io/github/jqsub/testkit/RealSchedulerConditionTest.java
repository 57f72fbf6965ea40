package io.github.jqsub.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class RealSchedulerConditionTest {
    @Test
    void needsEachWordAsAWholeItemOfTheList() {
        assertThat(RealSchedulerCondition.names("sge, Slurm ,ssh", List.of("slurm", "ssh")))
                .isTrue();
        assertThat(RealSchedulerCondition.names("slurm", List.of("slurm", "ssh")))
                .isFalse();
        assertThat(RealSchedulerCondition.names("slurm-acct", List.of("slurm"))).isFalse();
        assertThat(RealSchedulerCondition.names("", List.of("slurm"))).isFalse();
    }
}
