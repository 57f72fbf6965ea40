package io.github.jqsub.qcdoc.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IdleWatcherTest {
    @TempDir
    Path directory;

    private final FakeClock clock = new FakeClock();
    private final CompletableFuture<Integer> end = new CompletableFuture<>();

    /** Runs ahead of each call to the files, with the method's name. */
    private Consumer<String> server = method -> {};

    private Optional<Event.Idle> watch(long limit, long interval, boolean restart) {
        return watcher(limit, interval, restart, "first").await(end);
    }

    private IdleWatcher watcher(long limit, long interval, boolean restart, String... names) {
        IdleWatch watch = new IdleWatch(
                Stream.of(names).map(Path::of).toList(),
                Optional.of(Path.of("names")),
                directory,
                Duration.ofSeconds(limit),
                Duration.ofSeconds(interval));
        ClusterFiles local = Transport.local().files();
        ClusterFiles files = Reflection.newProxy(ClusterFiles.class, (proxy, method, arguments) -> {
            server.accept(method.getName());
            return method.invoke(local, arguments);
        });
        return new IdleWatcher(watch, clock, files, restart);
    }

    /** From this second on, the next call of this method first runs the action. */
    private void onNext(long second, String name, Runnable action) {
        clock.at(
                second,
                () -> server = method -> {
                    if (method.equals(name)) {
                        server = later -> {};
                        action.run();
                    }
                });
    }

    private void append(String name, String text) {
        try {
            Path file = Files.writeString(
                    directory.resolve(name), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            Files.setLastModifiedTime(file, FileTime.from(clock.now()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void silentJobIsCaughtAtTheThirtyFourthCheck() {
        assertThat(watch(10_000, 300, false).orElseThrow().age()).hasSeconds(10_200);
        assertThat(clock.seconds()).isEqualTo(34 * 300);
    }

    @Test
    void ageEqualToTheLimitIsNoHang() {
        assertThat(watch(100, 10, false).orElseThrow().age()).hasSeconds(110);
    }

    @Test
    void ageCountsFromTheLastWrite() {
        clock.at(95, () -> append("first", "x"));

        assertThat(watch(100, 10, false).orElseThrow().age()).hasSeconds(105);
        assertThat(clock.seconds()).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(longs = {-100_000, 100_000})
    void oldOrFutureTimeOfAFileThatDoesNotChangeIsIgnored(long offset) throws IOException {
        append("first", "x");
        Files.setLastModifiedTime(
                directory.resolve("first"), FileTime.from(clock.now().plusSeconds(offset)));

        assertThat(watch(100, 10, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(110);
    }

    @ParameterizedTest
    @ValueSource(strings = {"second\n", "other\nsecond\n\n \n", "\uFEFF second \r\n", "second\nhalf-writ"})
    void switchesToTheLastWholeLine(String names) {
        clock.at(50, () -> append("names", names));
        clock.at(140, () -> append("first", "no longer watched"));

        assertThat(watch(100, 10, false).orElseThrow().files()).containsExactly(directory.resolve("second"));
        assertThat(clock.seconds()).isEqualTo(160);
    }

    @Test
    void repeatingANameIsNoProgress() {
        clock.at(10, () -> append("names", "second\n"));
        clock.at(100, () -> append("names", "second\n"));

        assertThat(watch(100, 10, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(120);
    }

    @Test
    void restartIgnoresOlderNames() {
        append("names", "second\n");
        clock.at(50, () -> append("second", "x"));

        assertThat(watch(100, 10, true).orElseThrow().files()).containsExactly(directory.resolve("first"));
        assertThat(clock.seconds()).isEqualTo(110);
    }

    @Test
    void restartFollowsANameThatIsGivenAgain() {
        append("names", "second\n");
        clock.at(50, () -> append("names", "second\n"));

        assertThat(watch(100, 10, true).orElseThrow().files()).containsExactly(directory.resolve("second"));
    }

    @Test
    void firstStartAlsoWatchesANameThatIsThereAlready() {
        append("names", "second\n");
        clock.at(50, () -> append("second", "x"));

        assertThat(watch(100, 10, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(160);
    }

    @ParameterizedTest
    @ValueSource(longs = {3, 110})
    void endIsNoticedAtOnceAndWinsOverIdleness(long second) {
        clock.at(second, () -> end.complete(0));

        assertThat(watch(100, 10, false)).isEmpty();
        assertThat(clock.seconds()).isEqualTo(second);
    }

    @Test
    void timeUnderSuspensionIsNotIdleTime() {
        clock.at(50, () -> clock.skip(Duration.ofSeconds(1000)));

        assertThat(watch(100, 10, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(1110);
    }

    @Test
    void suspensionBetweenTwoChecksIsNotIdleTime() {
        clock.at(10, () -> clock.skip(Duration.ofSeconds(200)));
        clock.at(290, () -> end.complete(0));

        assertThat(watch(100, 250, false)).isEmpty();
    }

    @Test
    void aHangIsCaughtAmongShortSuspensions() {
        for (long second = 30; second < 1000; second += 60) {
            clock.at(second, () -> clock.skip(Duration.ofSeconds(30)));
        }

        assertThat(watch(300, 60, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(2 * 360);
    }

    @Test
    void aSlowStartIsNotIdleTime() {
        IdleWatcher watcher = watcher(100, 10, false, "first");
        clock.skip(Duration.ofSeconds(500));

        assertThat(watcher.await(end)).isPresent();
        assertThat(clock.seconds()).isEqualTo(610);
    }

    /** The second stall meets the very check that would have found the program idle. */
    @ParameterizedTest
    @ValueSource(longs = {9, 33})
    void afterAStalledServerTheProgramGetsAsLongAgain(long second) {
        onNext(second, "sizes", () -> clock.skip(Duration.ofSeconds(90)));

        assertThat(watch(30, 3, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(33 + 2 * 90);
    }

    /** What another client wrote shows only once this one has opened the file, or has refreshed the directory. */
    @ParameterizedTest
    @ValueSource(strings = {"sizes", "refresh"})
    void aChangeBehindACacheIsSeen(String cure) {
        if (cure.equals("sizes")) {
            append("first", "x");
        }
        append("names", "");
        onNext(95, cure, () -> append("first", "x"));

        assertThat(watch(100, 10, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(210);
    }

    @Test
    void aChangeJustBeforeASuspensionStillCounts() {
        clock.at(95, () -> append("first", "x"));
        clock.at(100, () -> clock.skip(Duration.ofSeconds(1000)));

        assertThat(watch(100, 10, false)).isPresent();
        assertThat(clock.seconds()).isEqualTo(1200);
    }
}
