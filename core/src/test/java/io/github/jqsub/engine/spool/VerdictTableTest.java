package io.github.jqsub.engine.spool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.shell.ShellText;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A parent's record is read by Java in a simulation and by the shell on a node, and both must say the same. */
class VerdictTableTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        end 0 - 5 0 0 0;                         | true
        end 1 - 5 0 0 0;                         | false
        end 143 -,TERM 5 0 0 0;                  | false
        end 0 -,OOM 5 0 0 0;                     | false
        end 0 -,USR1,WARNED 5 0 0 0;             | false
        end 0 -,PREEMPTED 5 0 0 0;               | false
        end 0 -,MISSING 5 0 0 0;                 | false
        last;/end 0 -,MORE 5 0 0 0;              | false
        last;/end 0 - 5 0 0 0;                   | true
        end 0 -,CONT,TERM 5 0 0 0;                |
        end 0 -,ASK 5 0 0 0;                     |
        end 0 -,TERM 5 0 0 0;/succeeded;         | true
        end 0 -,TERM 5 0 0 0;//failed;           | false
        end 0 - 5 0 0                            |
        end 1 - 5 0 0 0;/start jqb 1 6 node;     |
        timer 77;                                |
        skipped;                                 | false
        as CANCELLED;/sealed;                    | false
        """)
    void javaAndTheShellAgree(String lines, Boolean succeeded, @TempDir Path directory) throws IOException {
        String text = "start jqa 1 1 node;\n" + lines.replace('/', '\n') + "\n";
        assertThat(ExitRecord.showsSuccess(text)).isEqualTo(Optional.ofNullable(succeeded));
        Path record = Files.writeString(directory.resolve("0.1"), text);
        assertThat(Transport.local()
                        .run(Command.of(
                                "/bin/sh",
                                "-c",
                                ShellText.read("verdict.sh") + "jq_verdict \"$0\"; echo $?",
                                record.toString()))
                        .stdout()
                        .strip())
                .isEqualTo(succeeded == null ? "2" : succeeded ? "0" : "1");
    }
}
