package io.github.jqsub.htcondor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubmitFilesTest {
    static final String SWEEP = """
            # A sweep.
            name = fit
            Executable     = show.sh
            arguments      = "'a b' 'it''s' ""q"" $(DOLLAR)HOME `x` '' $(NAME)-$(Process) \\
                $(size:7)"
            environment    = "FIXED='x y' SEED=s$(ProcId)"
            initialdir     = run$(Process)
            input          = in.txt
            output         = $(name).$(Process).out
            request_cpus   = 2
            request_memory = 1.5 GB
            allowed_job_duration = 600
            batch_name     = $(name)
            should_transfer_files = NO
            log            = all.log
            +Project       = "p"

            queue 2
            """;

    /** Makes the files that the sweep needs. */
    static void prepare(Path directory) throws IOException {
        Command write = Command.of("sh", "-c", "cat >show.sh; chmod +x show.sh").in(directory.toString());
        Transport.local()
                .run(write.withInput("#!/bin/sh\nprintf '[%s]' \"$@\" \"$FIXED\" \"$SEED\" \"${PWD##*/}\"; cat\n"))
                .checkedStdout();
        for (int i = 0; i < 2; i++) {
            Files.writeString(
                    Files.createDirectory(directory.resolve("run" + i)).resolve("in.txt"), "input" + i);
        }
    }

    static void assertRan(Path directory) {
        for (int i = 0; i < 2; i++) {
            assertThat(directory.resolve("run" + i + "/fit." + i + ".out"))
                    .hasContent("[a b][it's][\"q\"][$HOME][`x`][][fit-#][7][x y][s#][run#]input#".replace("#", "" + i));
        }
    }

    @Test
    void aSubmitFileBecomesASpec() {
        JobScript script = JobScripts.parse(SWEEP);
        JobSpec spec = script.spec();
        assertThat(script.dialect()).isEqualTo("htcondor");
        assertThat(spec.resources())
                .isEqualTo(
                        ResourceRequest.threads(2).withMemory(Memory.mib(1536)).withWallTime(Duration.ofMinutes(10)));
        assertThat(spec.name()).contains("fit");
        assertThat(spec.array()).contains(Indices.of(0, 1));
        assertThat(spec.environment()).isEqualTo(Map.of("FIXED", "x y"));
        assertThat(spec.inheritsEnvironment()).isFalse();
        assertThat(spec.isRerunnable()).isTrue();
        assertThat(spec.options()).map(NativeOption::value).containsExactly("name = fit", "+Project = \"p\"");
        assertThat(script.notes()).map(JobScript.Note::line).containsExactly(2, 15, 16);
        assertThat(JobScripts.parse("\uFEFF\r\n" + SWEEP.replace("\n", " \r\n")).spec())
                .isEqualTo(spec);
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void itRunsOnAnotherScheduler(@TempDir Path directory) throws IOException {
        prepare(directory);
        try (Scheduler local =
                Schedulers.localBuilder(2).withDirectory(directory).connect()) {
            assertThat(local.submit(JobScripts.parse(SWEEP).spec()).await()).matches(JobResult::succeeded);
        }
        assertRan(directory);
    }

    @Test
    void theOtherSettings() {
        JobSpec spec = JobScripts.parse("""
                executable=/bin/echo
                arguments = a \\"b\\"  'c
                environment = A=1;B=2 3
                initialdir = /data
                output = o
                error = o
                getenv = True
                hold = true
                accounting_group = physics
                notify_user = me@example.org
                notification = Error
                request_gpus = 1
                request_memory = max({MemoryUsage, 100})
                requirements = a
                requirements = $(requirements) && b
                max_materialize = 2
                Queue 5
                """).spec();
        assertThat(((Program.Script) spec.program()).text())
                .isEqualTo("set -- /bin/echo a '\"b\"' " + Shell.quote("'c") + "; exec \"$@\"");
        assertThat(spec.environment()).isEqualTo(Map.of("A", "1", "B", "2 3"));
        assertThat(List.of(spec.joinsOutput(), spec.inheritsEnvironment(), spec.isHeld()))
                .containsOnly(true);
        assertThat(spec.directory()).contains(Path.of("/data"));
        assertThat(spec.account()).contains("physics");
        assertThat(spec.mail()).contains(new Mail("me@example.org", Set.of(Mail.Event.FAIL)));
        assertThat(spec.resources()).isEqualTo(ResourceRequest.serial().withGpus(1));
        assertThat(spec.throttle()).hasValue(2);
        assertThat(spec.options())
                .map(NativeOption::value)
                .containsExactly("request_memory = max({MemoryUsage, 100})", "requirements = a && b");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            queue f in (a b)                         | 2 | only "queue" and
            executable =;queue                       | 1 | names no executable
            queue;queue                              | 3 | only one queue
            queue 0                                  | 2 | a whole number
            request_cpus = 0;queue                   | 2 | a whole number
            request_cpus = 2                         | 1 | no queue statement
            include : other.sub;queue                | 2 | expected keyword = value
            universe = parallel;queue                | 2 | vanilla
            arguments = $ENV(HOME);queue             | 2 | cannot expand $ENV(
            arguments = $$(Memory);queue             | 2 | cannot expand $$(
            arguments = $(nope);queue                | 2 | $(nope) is not defined
            a = $(b);b = $(a);arguments = $(a);queue | 2 | defined by itself
            arguments = "a 'b";queue                 | 2 | single quote
            arguments = "a " b";queue                | 2 | doubled
            transfer_input_files = data/x;queue      | 2 | moves files
            """)
    void whatIsNotSimpleIsRefusedWithItsLine(String rest, int line, String words) {
        assertThatThrownBy(() -> JobScripts.parse("executable = x\n" + rest.replace(';', '\n')))
                .isInstanceOf(MalformedScriptException.class)
                .hasMessageContainingAll(words, ":" + line + ":");
    }

    @Test
    void macrosCannotGrowWithoutBound() {
        assertThatThrownBy(() -> JobScripts.parse("executable = x\na = aaaa\n" + "a = $(a)$(a)\n".repeat(60) + "queue"))
                .hasMessageContaining("expand to over");
    }

    @Test
    void aShellScriptIsNoSubmitFile() {
        for (String script : List.of(
                "executable=./a.out\nqueue=long\n$executable\n",
                "#!/bin/sh\ncondor_submit <<END\nexecutable = x\nqueue\nEND\n")) {
            assertThatThrownBy(() -> JobScripts.parse(script)).hasMessageContaining("has no directive");
        }
    }

    @Test
    void aScriptThatIsReadForHtCondorStaysAScript(@TempDir Path directory) throws IOException {
        JobSpec spec = JobScripts.read(Files.writeString(directory.resolve("job.sh"), "#!/bin/sh\nx=1\n"), "htcondor")
                .spec();
        assertThat(((Program.Script) spec.program()).text()).contains("x=1");
        assertThat(spec.origin().orElseThrow().isAsWritten()).isFalse();
    }

    @Test
    void nothingIsTranslatedForHtCondor() {
        assertThatThrownBy(() -> JobScripts.translate(JobScripts.parse(SWEEP), "htcondor"))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining("Submit the script's spec");
    }

    @Test
    void aRawOptionCountsAsARequest() {
        JobSpec raw = JobSpec.command("true").withNativeOption("htcondor", "request_memory = 2G");
        assertThat(Schedulers.plan(SubmitTest.ANYWHERE, raw).resources().totalMemory())
                .contains(Memory.gib(2));
        assertThatThrownBy(() -> Schedulers.plan(
                        SubmitTest.ANYWHERE,
                        raw.withResources(ResourceRequest.serial().withMemory(Memory.gib(1)))))
                .hasMessageContaining("contradicts");
    }
}
