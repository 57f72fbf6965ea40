package io.github.jqsub.qcdoc.controller;

import com.google.common.collect.Comparators;
import io.github.jqsub.qcdoc.RecoveryClock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** A clock that jumps to each deadline, running on the way what was planned for that time. */
final class FakeClock implements RecoveryClock {
    static final Instant START = Instant.parse("2006-01-01T00:00:00Z");

    private final TreeMap<Instant, Runnable> planned = new TreeMap<>();
    private Instant now = START;

    void at(long second, Runnable action) {
        planned.put(START.plusSeconds(second), action);
    }

    void skip(Duration time) {
        now = now.plus(time);
    }

    long seconds() {
        return Duration.between(START, now).toSeconds();
    }

    @Override
    public Instant now() {
        return now;
    }

    @Override
    public void await(CompletableFuture<?> end, Instant deadline) {
        while (!end.isDone() && !planned.isEmpty() && !planned.firstKey().isAfter(deadline)) {
            Map.Entry<Instant, Runnable> next = planned.pollFirstEntry();
            now = Comparators.max(now, next.getKey());
            next.getValue().run();
        }
        if (!end.isDone()) {
            now = Comparators.max(now, deadline);
        }
    }
}
