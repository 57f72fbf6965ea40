package io.github.jqsub.sge;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Answers as the scheduler gives them. */
final class Answers {
    private Answers() {}

    static String recorded(String name) {
        try {
            return Resources.toString(Resources.getResource(Answers.class, name), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static ScriptedTransport cluster() {
        return new ScriptedTransport()
                .when("qconf -sc", recorded("qconf-queues.txt"))
                .when("qconf -sp", recorded("qconf-pe.txt"))
                .when("qstat -xml -f", recorded("qstat-f.xml"));
    }

    static String listing(String rows) {
        return "<?xml version='1.0'?>\n<job_info><queue_info/><job_info>\n" + rows + "</job_info></job_info>\n";
    }

    static String row(int job, String state, String more) {
        return "<job_list><JB_job_number>" + job + "</JB_job_number><state>" + state + "</state>" + more
                + "</job_list>\n";
    }
}
