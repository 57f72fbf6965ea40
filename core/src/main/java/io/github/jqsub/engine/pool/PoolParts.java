package io.github.jqsub.engine.pool;

import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Locks;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.track.Controls;
import io.github.jqsub.engine.track.Endings;
import io.github.jqsub.engine.track.Marks;
import java.time.Instant;

/** The parts of a connection that its pools use. */
public record PoolParts(
        Settings settings,
        Lifetime lifetime,
        Locks locks,
        Spool spool,
        Journal journal,
        JobTable table,
        Marks marks,
        Endings endings,
        Controls controls,
        Dealer dealer,
        Hiring hiring) {
    Object lock() {
        return locks.take(Locks.Name.WORKERS);
    }

    Instant now() {
        return settings.timeline().now();
    }
}
