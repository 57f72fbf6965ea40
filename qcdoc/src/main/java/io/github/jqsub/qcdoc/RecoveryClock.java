package io.github.jqsub.qcdoc;

import io.github.jqsub.qcdoc.support.Waiting;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;

/** The time by which a program is judged idle. Tests supply one that does not really wait. */
public interface RecoveryClock {
    /** Returns the real clock. It starts at the time of day, and does not jump when that is adjusted. */
    static RecoveryClock system() {
        Instant origin = Instant.now();
        long originNanos = System.nanoTime();
        return new RecoveryClock() {
            @Override
            public Instant now() {
                return origin.plusNanos(System.nanoTime() - originNanos);
            }

            @Override
            public void await(CompletableFuture<?> end, Instant deadline) {
                Waiting.until(end, Duration.between(now(), deadline));
            }
        };
    }

    /** Returns the present time. */
    Instant now();

    /** Returns as soon as the future is done, in whichever way, or the deadline has come. */
    void await(CompletableFuture<?> end, Instant deadline);
}
