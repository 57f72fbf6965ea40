package io.github.jqsub.engine.spool;

import io.github.jqsub.api.JobSpec;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The keys of worker jobs. Workers have keys so that two drivers cannot both submit the same ones. */
public final class WorkerKeys {
    private static final String PREFIX = "jqsub farm ";
    private static final Pattern KEY = Pattern.compile(PREFIX + "(" + Spool.TOKEN + ") \\d+");

    private WorkerKeys() {}

    /** Returns the key of one round of a pool's workers. */
    public static String of(String token, int round) {
        return PREFIX + token + " " + round;
    }

    /** Returns the token of the pool that a job works for, if it is a worker. */
    public static Optional<String> employer(JobSpec spec) {
        return spec.key().isEmpty()
                ? Optional.empty()
                : spec.key().map(KEY::matcher).filter(Matcher::matches).map(key -> key.group(1));
    }
}
