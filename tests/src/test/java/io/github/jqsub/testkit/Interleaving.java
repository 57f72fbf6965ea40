package io.github.jqsub.testkit;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Lets the rest of a simulation go on in the middle of a driver's file calls and scheduler commands, as other threads, other
 * drivers and the cluster would. A seed decides where, and for how long.
 */
final class Interleaving {
    private static final List<Duration> STALLS =
            Stream.of(0, 0, 15, 60, 600, 3000).map(Duration::ofMillis).toList();
    private static final int DEEPEST = 2;

    private final SimulatedTime time;
    private final Random random;
    private int depth;

    Interleaving(FakeScheduler base, long seed) {
        time = base.cluster.time;
        random = new Random(seed);
        base.scenario.duringCommand = () -> maybe(2);
    }

    /** Lets events happen, one time in so many. */
    void maybe(int odds) {
        if (depth < DEEPEST && random.nextInt(odds) == 0) {
            depth++;
            try {
                time.runFor(STALLS.get(random.nextInt(STALLS.size())), () -> false);
            } finally {
                depth--;
            }
        }
    }
}
