package io.github.jqsub.qcdoc.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.github.jqsub.api.JobId;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.QueueHold;
import io.github.jqsub.qcdoc.support.Sandbox;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hold on stand-ins for PBS's commands. */
@Timeout(120)
public class PbsHoldTest {
    private static final JobIdentity SELF = new JobIdentity("qbatch", "1112.server");

    private Sandbox box;

    @BeforeEach
    void makeSandbox(@TempDir Path directory) {
        box = new Sandbox(directory);
    }

    /** Installs a PBS whose jobs are given as "ID STATE QUEUE". It refuses to hold job 1115. */
    public static void install(Sandbox box, String version, String... jobs) {
        StringBuilder listing = new StringBuilder();
        for (String job : jobs) {
            listing.append("Job Id: %s\n    Job_Owner = someone@front\n    job_state = %s\n    queue = %s\n\n"
                    .formatted(Splitter.on(' ').splitToList(job).toArray()));
        }
        box.write("jobs", listing.toString());
        box.program("qstat", "if [ \"$1\" = --version ]; then echo '" + version + "'; else cat \"$SANDBOX/jobs\"; fi");
        box.program("qhold", """
                for id; do
                    case $id in
                        1115.*) echo "qhold: Unauthorized Request  $id" >&2; code=159 ;;
                        *) echo "$id" >> "$SANDBOX/held" ;;
                    esac
                done
                exit ${code-0}""");
        box.program("qsub", "exit 1");
        box.environment.put("PBS_QUEUE", "rack9");
    }

    @ParameterizedTest
    @ValueSource(strings = {"pbs_version = 23.06.06", "Version: 6.1.3"})
    void holdsOnlyTheOtherWaitingJobsOfItsQueueAndReportsRefusals(String version) {
        install(
                box,
                version,
                "1111.server R rack9",
                "1112.server Q rack9",
                "1113.server Q rack9",
                "1114.server Q rack8",
                "1115.server Q rack9",
                "1116.server W rack9");

        QueueHold.Result result = new PbsHold(box.environment).hold(SELF);

        assertThat(box.lines("held")).containsOnly("1113.server", "1116.server");
        assertThat(result.held()).map(JobId::toString).containsExactly("1113.server", "1116.server");
        assertThat(result.failures())
                .singleElement()
                .asString()
                .startsWith("1115.server")
                .contains("Unauthorized");
    }

    @ParameterizedTest
    @CsvSource({"pbs_version = 23.06.06, 7[].server", "Version: 6.1.3, 7[2].server 7[3].server"})
    void holdsTheWaitingTasksOfAnArrayThatHasBegun(String version, String held) {
        install(box, version, "7[1].server R rack9", "7[2].server Q rack9", "7[3].server Q rack9");

        assertThat(new PbsHold(box.environment).hold(SELF).failures()).isEmpty();
        assertThat(box.lines("held"))
                .containsExactlyInAnyOrderElementsOf(Splitter.on(' ').split(held));
    }

    @Test
    void anotherSchedulersJobsAreLeftAlone() {
        install(box, "SGE 8.1.9", "1113.server Q rack9");

        assertThatThrownBy(() -> new PbsHold(box.environment).hold(SELF)).hasMessageContaining("SGE 8.1.9");
        assertThat(box.read("held")).isEmpty();
    }
}
