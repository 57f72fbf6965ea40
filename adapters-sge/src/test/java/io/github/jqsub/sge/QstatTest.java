package io.github.jqsub.sge;

import static io.github.jqsub.sge.Answers.listing;
import static io.github.jqsub.sge.Answers.recorded;
import static io.github.jqsub.sge.Answers.row;
import static io.github.jqsub.sge.Jobs.SGE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QstatTest {
    private final ScriptedTransport answers = new ScriptedTransport()
            .when("-s prs", recorded("qstat.xml"))
            .when("-s huhsho", recorded("qstat-held.xml"))
            .when("-s hsho", listing(""))
            .when("qstat -j", recorded("qstat-j.txt"));

    private static String summary(Observation row) {
        return row.job() + row.tasks().map(tasks -> "." + tasks).orElse("") + " "
                + row.state().map(Enum::name).orElse("?");
    }

    @Test
    void stateLettersAreFlags() {
        assertThat(SGE.list(answers, JobFilter.mine()))
                .extracting(QstatTest::summary)
                .containsExactly(
                        "28.1 RUNNING",
                        "28.2 SUSPENDED",
                        "31 ENDED",
                        "32 ENDED",
                        "28.3-4 PENDING",
                        "29 HELD",
                        "30.1,3 PENDING",
                        "30.2 HELD");
    }

    @Test
    void anOrdinaryPollIsOneCommand() {
        SGE.query(answers, Set.of("28"), false);
        assertThat(answers.lines()).containsExactly("qstat -xml -r -s prs -u tester");
    }

    @Test
    void onlyAHoldThatTheOwnerCannotLiftIsStuck() {
        answers.when("-s hsho", listing(row(28, "hr", "<tasks>1</tasks>") + row(30, "hqw", "<tasks>2</tasks>")));
        assertThat(SGE.list(answers, JobFilter.mine()))
                .filteredOn(Observation::stuck)
                .extracting(QstatTest::summary)
                .containsExactly("30.2 HELD");
    }

    @Test
    void rowsTellWhoseTheyAre() {
        List<Observation> rows = SGE.query(answers, Set.of("28", "29"), false);
        assertThat(Iterables.getLast(rows).usage().submitTime()).contains(Instant.parse("2027-01-01T23:39:58Z"));
        assertThat(rows.get(0).token()).isEqualTo("a1234567890123");
        assertThat(rows.get(0).usage().startTime()).contains(Instant.parse("2027-01-01T23:39:58Z"));
        assertThat(rows.get(0).usage().hosts()).containsExactly("localhost");
        assertThat(Iterables.getLast(rows))
                .extracting(Observation::name, Observation::queue, Observation::token)
                .containsExactly("a<b&c", "mThC.q", "");
    }

    @Test
    void aJobInErrorHasFailedWithItsReason() {
        List<Observation> rows = SGE.query(answers, Set.of("31", "32"), false);
        assertThat(rows).allMatch(Observation::parked);
        assertThat(rows.get(0).reason()).contains("can't open output file \"/nonexistent/x.log\"");
        assertThat(rows.get(1).reason()).contains("exit_status of job start = 100");
    }

    @Test
    void oddRowsEndNothingAndSpoilNothing() {
        String rows = row(1, "Z", "") + row(2, "Eqw", "<tasks>1-x</tasks>") + "<job_list><state>r</state></job_list>"
                + row(3, "dr", "<JAT_start_time>soon</JAT_start_time>");
        assertThat(SGE.list(answers.when("-s prs", "Welcome!\n" + listing(rows) + "Bye"), JobFilter.all()))
                .extracting(QstatTest::summary)
                .containsExactly("1 ?", "2 ?", "3 RUNNING");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "<comunication_error ></comunication_error>",
                "<job_info><queue_info></queue_info><job_info></job_info>",
                "<job_info><queue_info><job_list>",
                "<Data><Job/></Data>"
            })
    void anAnswerThatIsNotWholeIsAFailedQuery(String stdout) {
        assertThatThrownBy(() -> SGE.query(answers.when("qstat", stdout), Set.of("1"), false))
                .isInstanceOf(SchedulerException.class);
    }

    @Test
    void noEntityIsFetched(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("private"), "content");
        String xml = "<!DOCTYPE job_info [<!ENTITY e SYSTEM '" + file.toUri() + "'>]><job_info>"
                + row(1, "r", "<JB_name>&e;</JB_name>") + "</job_info>";
        assertThat(SGE.list(answers.when("qstat", xml), JobFilter.all()))
                .extracting(Observation::name)
                .containsExactly("&e;");
    }

    @Test
    void aHundredThousandJobsAreListed() {
        String rows = IntStream.rangeClosed(1, 100_000)
                .mapToObj(job -> row(job, "qw", "<JB_name>a&amp;&amp;b</JB_name>"))
                .collect(joining());
        assertThat(SGE.list(answers.when("qstat", listing(rows)), JobFilter.all()))
                .hasSize(100_000);
    }

    @Test
    void aTokenIsSoughtInTheQueueAndThenInTheAccounting() {
        answers.when("qacct", 1, "", "error: job name *.z1234567890123 not found")
                .when("qacct -j *.y1234567890123", recorded("qacct.txt"));
        assertThat(SGE.find(answers, "b1234567890123", Instant.EPOCH)).contains("30");
        assertThat(SGE.find(answers, "y1234567890123", Instant.EPOCH)).contains("13");
        assertThat(SGE.find(answers, "z1234567890123", Instant.EPOCH)).isEmpty();
    }
}
