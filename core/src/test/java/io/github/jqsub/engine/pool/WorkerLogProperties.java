package io.github.jqsub.engine.pool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;

class WorkerLogProperties {
    private static final ClusterFiles FILES = Transport.local().files();
    private static final String LOG = """
            h - 0 node7;
            b 11 4;
            s 11 0 1700000000.123456;
            s 2 1 1700000001,5;
            e 11 0 0 1700000002 - 0+12 V#I7;
            e 2 1 t143 1700000003.009 f -;
            s 11 2 1700000004.000;
            """;

    private final AtomicLong room = new AtomicLong();
    private Path farm;
    private WorkerLog log;
    private Trace[] traces;
    private BitSet changed;

    @BeforeTry
    void startALog() throws IOException {
        farm = Files.createTempDirectory("farm");
        Files.createDirectory(farm.resolve("logs"));
        log = new WorkerLog(farm.toString(), "0.1", room);
        room.set(1 << 20);
        traces = new Trace[4];
        changed = new BitSet();
    }

    @AfterTry
    void removeIt() {
        FILES.delete(List.of(farm.toString()));
    }

    private void grow(String text) throws IOException {
        Files.writeString(Path.of(log.file), text, ISO_8859_1, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        log.read(FILES, traces, changed);
    }

    private static Object[] timesOutputsAndAnswer(Trace trace) {
        return new Object[] {
            trace.start,
            trace.end,
            trace.out,
            trace.err,
            trace.takeAnswer(FILES).orElse(null)
        };
    }

    private void assertHasTheWholeLog() {
        assertThat(log.hosts).containsExactly("node7");
        assertThat(timesOutputsAndAnswer(traces[0]))
                .containsExactly(1700000000123L, 1700000002000L, "-", "0+12", "V#I7");
        assertThat(traces[0].verdict().outcome()).isEqualTo(Outcome.SUCCEEDED);
        assertThat(timesOutputsAndAnswer(traces[1])).containsExactly(1700000001500L, 1700000003009L, "f", "-", null);
        assertThat(traces[1].verdict().outcome()).isEqualTo(Outcome.TIMED_OUT);
        assertThat(traces[1].verdict().exitCode()).hasValue(143);
        assertThat(traces[2].code).isNull();
        assertThat(log.data(traces[2].slot)).isEqualTo(farm + "/out/0.1.11.data");
        assertThat(changed.stream()).contains(0, 1, 2);
    }

    @Property(seed = "7", tries = 200)
    void aLogReadsTheSameWhereverAReadStops(@ForAll @IntRange(max = 160) int stop) throws IOException {
        grow(LOG.substring(0, Math.min(stop, LOG.length())));
        grow(LOG.substring(Math.min(stop, LOG.length())));
        assertHasTheWholeLog();
    }

    @Property(seed = "7", tries = 300)
    void damagedLinesCostNoOthers(
            @ForAll @StringLength(max = 40) @Chars({'s', 'e', 'b', ' ', ' ', '3', '9', '.', ';', '\n', '\0'})
                    String damage)
            throws IOException {
        grow("s " + damage + ";\ne " + damage + ";\n" + damage + "\n" + LOG);
        assertHasTheWholeLog();
    }

    @Property(seed = "7", tries = 20)
    void aLongAnswerArrivesWholeAndIsHeldOnlyIfThereIsRoom(@ForAll @IntRange(max = 3_000_000) int length)
            throws IOException {
        String answer = "V" + "x".repeat(length);
        grow(LOG.replace("V#I7", answer));
        assertThat(room).hasValue((1 << 20) - (length < 1 << 20 ? answer.length() : 0));
        assertThat(traces[0].takeAnswer(FILES).map(answer::equals)).contains(true);
        assertThat(room).hasValue(1 << 20);
        assertThat(traces[2].start).isEqualTo(1700000004000L);
    }

    @Example
    void aStartThatIsWithdrawnLeavesTheOneBeforeIt() throws IOException {
        grow("s 0 1 5 1;\ne 0 1 m137 6 - -;\ns 3 1 7 2;\n");
        assertThat(traces[1].attempt).isEqualTo(2);
        grow("w 3 1;\n");
        assertThat(traces[1].verdict().outcome()).isEqualTo(Outcome.OUT_OF_MEMORY);
    }

    @Example
    void anEndThatLacksWordsEndsNothing() throws IOException {
        grow("s 0 1 5;\ne 0 1 0;\ne 0 1 0 6;\ne 0 1 0 6 -;\ne 0 1  6 - -;\ne 0 1 0 99999999999999999999 - -;\n");
        assertThat(traces[1].code).isNull();
    }
}
