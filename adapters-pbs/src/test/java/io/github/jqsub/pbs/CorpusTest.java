package io.github.jqsub.pbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.Observation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads answers in the formats of other sites and versions. The README in {@code other-sites} says what each imitates. */
class CorpusTest {
    private static List<Observation> rows(String file) throws IOException {
        String text = Files.readString(Path.of("src/test/resources/other-sites", file));
        return Fixtures.adapterOf(file).list(Replay.printing(text), JobFilter.all());
    }

    @ParameterizedTest
    @CsvSource({"pbspro/qstat-f.txt, 3", "torque/qstat-f-stray-newlines.txt, 3"})
    void readsEveryJobOfAWrappedListing(String file, int jobs) throws IOException {
        assertThat(rows(file)).hasSize(jobs).allSatisfy(row -> {
            assertThat(row.state()).isPresent();
            assertThat(row.user()).isNotEmpty();
            assertThat(row.usage().submitTime()).isPresent();
            assertThat(row.usage().hosts()).allMatch(host -> host.matches("[\\w.-]+"));
        });
    }

    @Test
    void aHostThatIsWrappedInTheMiddleIsReadWhole() throws IOException {
        assertThat(rows("pbspro/qstat-f.txt").get(1).usage().hosts()).hasSize(7).endsWith("w107");
    }

    @Test
    void theAttributesAfterStrayLinesBelongToTheSameJob() throws IOException {
        assertThat(rows("torque/qstat-f-stray-newlines.txt").get(0).usage().startTime())
                .contains(Instant.parse("2015-09-03T12:00:00Z"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"pbspro/qstat-f.json", "torque/qstat-x.xml", "torque/qstat.txt", "torque/qstat-q.txt"})
    void aFormatThatWasNotAskedForIsAFailedQuery(String file) {
        assertThatThrownBy(() -> rows(file)).isInstanceOf(SchedulerUnavailableException.class);
    }
}
