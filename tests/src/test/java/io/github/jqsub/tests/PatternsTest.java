package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** Copies whose source is a pattern. */
class PatternsTest {
    abstract static class Rules extends OnEachBackEnd {
        private int copies;

        Rules(String address) {
            super(address);
        }

        private String sh(String text) {
            return Transport.local()
                    .run(Command.of("bash", "-ec", text).in(directory.toString()))
                    .checkedStdout()
                    .strip();
        }

        private void assertCopies(String pattern, String files) {
            String up = "up" + ++copies;
            String down = "down" + copies;
            scheduler.upload(directory.resolve(pattern), Path.of(up));
            scheduler.download(Path.of(pattern), directory.resolve(down));
            for (String target : List.of(up, down)) {
                assertThat(sh("cd " + target + "; find . -type f -printf '%P\\n' | LC_ALL=C sort | xargs"))
                        .as(pattern + " in " + target)
                        .isEqualTo(files);
            }
        }

        @Test
        void aMatchKeepsItsPathFromTheFirstWildcardOn() {
            sh(
                    "mkdir -p r/{1/deep,2,.spool,'[x]'}; cd r; touch a.csv b.txt .c.csv 1/d.csv 1/deep/e.csv 1/.f 2/d.csv .spool/g.csv '[x]/h.dat'; ln -s . loop");
            assertCopies("r/*.csv", "a.csv");
            assertCopies("r/?.{csv,txt}", "a.csv b.txt");
            assertCopies("r/.*.csv", ".c.csv");
            assertCopies("r/[0-9]/d.csv", "1/d.csv 2/d.csv");
            assertCopies("r/[!2abl[]", "1/.f 1/d.csv 1/deep/e.csv");
            assertCopies("r/**/*.csv", "1/d.csv 1/deep/e.csv 2/d.csv a.csv");
            assertCopies("r/**.csv", "1/d.csv 1/deep/e.csv 2/d.csv a.csv");
            assertCopies("r/**", "1/d.csv 1/deep/e.csv 2/d.csv [x]/h.dat a.csv b.txt");
            assertCopies("r/[x]/*", "h.dat");
        }

        @Test
        void aRealNameOutranksAPattern() {
            sh("echo real >'a[1]'; echo match >a1");
            scheduler.upload(directory.resolve("a[1]"), Path.of("up"));
            scheduler.download(Path.of("a[1]"), directory.resolve("down"));
            assertThat(sh("cat up down")).isEqualTo("real\nreal");
        }

        @Test
        void aPatternThatMatchesNothingIsAnError() {
            for (String pattern : List.of("*.csv", "missing/**", "*/x")) {
                assertThatThrownBy(() -> scheduler.download(Path.of(pattern), directory.resolve("down")))
                        .isInstanceOf(SchedulerException.class)
                        .hasMessage("Nothing on the cluster matches " + directory.resolve(pattern));
                assertThatThrownBy(() -> scheduler.upload(directory.resolve(pattern), Path.of("up")))
                        .hasMessageContaining("Nothing on this machine matches");
            }
        }
    }

    @Nested
    class Local extends Rules {
        Local() {
            super("local");
        }
    }

    @Nested
    @OnRealScheduler({"slurm", "ssh"})
    class OverSsh extends Rules {
        OverSsh() {
            super("slurm+ssh://testbed");
        }
    }
}
