package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IdleWatcherTest {
    @TempDir
    Path directory;

    private final FakeClock clock = new FakeClock();
    private final CompletableFuture<Integer> end = new CompletableFuture<>();

    private Optional<Event.Idle> watch(long limit, long interval, boolean restart) {
        IdleWatch watch = new IdleWatch(
                List.of(Path.of("first")),
                Optional.of(Path.of("names")),
                directory,
                Duration.ofSeconds(limit),
                Duration.ofSeconds(interval));
        return new IdleWatcher(watch, clock, restart).await(end);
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
}
