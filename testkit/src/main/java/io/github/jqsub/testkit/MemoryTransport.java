package io.github.jqsub.testkit;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Map;

/** A machine with files and no programs. */
record MemoryTransport(ClusterFiles files, String directory) implements Transport {
    static final String USER = "user";

    @Override
    public CommandResult run(Command command) {
        throw new SchedulerException("The fake scheduler starts no process, so it cannot run " + command);
    }

    @Override
    public boolean has(String program) {
        return false;
    }

    @Override
    public Map<String, String> environment() {
        return Map.of("USER", USER, "HOME", directory);
    }

    @Override
    public String user() {
        return USER;
    }

    @Override
    public ZoneId zone() {
        return ZoneOffset.UTC;
    }
}
