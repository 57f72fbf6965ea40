package io.github.jqsub.qcdoc.controller;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.Notifier;
import io.github.jqsub.qcdoc.support.Waiting;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/** Delivers events to one notifier, in order, without making the sender wait. */
final class Outbox {
    private static final Duration CLEAN_UP = Duration.ofMillis(500);

    private final Notifier notifier;
    private final Consumer<String> warnings;
    private final List<CompletableFuture<Optional<String>>> deliveries = new ArrayList<>();
    private final ExecutorService thread = Executors.newSingleThreadExecutor(new ThreadFactoryBuilder()
            .setDaemon(true)
            .setNameFormat("jqsub-notifier")
            .build());

    Outbox(Notifier notifier, Consumer<String> warnings) {
        this.notifier = notifier;
        this.warnings = warnings;
    }

    void post(JobIdentity job, Event event) {
        deliveries.add(CompletableFuture.runAsync(() -> notifier.send(job, event), thread)
                .handle((sent, failure) ->
                        Optional.ofNullable(failure).map(Throwable::getCause).map(Throwable::toString)));
    }

    /** Waits for the deliveries, and gives up the rest once one of them takes longer than this. */
    void flush(Duration patience) {
        for (CompletableFuture<Optional<String>> delivery : deliveries) {
            if (!Waiting.until(delivery, patience)) {
                warnings.accept("A notifier hangs, and its remaining notifications are dropped");
                return;
            }
            delivery.join().ifPresent(failure -> warnings.accept("A notification failed: " + failure));
        }
    }

    /** Interrupts the notifier, and gives it a moment to end the processes that it started. */
    void close() {
        thread.shutdownNow();
        if (!Uninterruptibles.awaitTerminationUninterruptibly(thread, CLEAN_UP)) {
            warnings.accept("A notifier ignores its interrupt, and is left running");
        }
    }
}
