package io.github.jqsub.local;

import io.github.jqsub.api.Outcome;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** A limit that a task has passed. It is noted in the task's log, from which a later driver learns the outcome. */
enum Breach {
    WALL_TIME(Outcome.TIMED_OUT, "wall time"),
    CPU_TIME(Outcome.TIMED_OUT, "CPU time"),
    MEMORY(Outcome.OUT_OF_MEMORY, "memory");

    final Outcome outcome;
    final String words;

    Breach(Outcome outcome, String limit) {
        this.outcome = outcome;
        words = "jqsub: stopped at its limit of " + limit;
    }

    static Optional<Breach> in(String log) {
        return Arrays.stream(values())
                .filter(breach -> log.contains(breach.words))
                .findFirst();
    }

    void noteIn(File log) {
        try {
            Files.writeString(log.toPath(), words + "\n", StandardOpenOption.APPEND);
        } catch (IOException e) { // This driver still reports the outcome.
            LoggerFactory.getLogger(Breach.class).debug("Cannot write to {}", log, e);
        }
    }
}
