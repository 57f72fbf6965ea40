package io.github.jqsub.transport;

import com.google.common.collect.Comparators;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The login to a host: made when first needed, and again, with back-off, whenever it breaks. */
final class SshLink implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SshLink.class);

    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    /** Sites lock accounts after failed logins, so a refused one is not repeated soon. */
    private static final Duration REFUSAL_PAUSE = Duration.ofMinutes(5);

    private static final Pattern REFUSAL =
            Pattern.compile("Permission denied|Host key verification failed|Too many authentication failures");

    /**
     * Makes the session's private directory, and takes on the variables of a login shell, of any family. What the profiles print is dropped.
     */
    private static final String GREETING = """
            jq_tmp=$(mktemp -d) && trap 'rm -rf "$jq_tmp"' EXIT && trap exit HUP PIPE TERM &&
            printf MARKs >"$jq_tmp/s" && printf MARKm >"$jq_tmp/m" && {
            echo "exec /bin/sh -c 'export -p' >$jq_tmp/env" | "${SHELL:-/bin/sh}" -l >/dev/null 2>&1 9>&-
            [ ! -s "$jq_tmp/env" ] || command . "$jq_tmp/env" 2>/dev/null
            true
            }""";

    final String host;

    private final List<String> command;
    private final Duration patience;
    private @Nullable SshSession session;
    private boolean hasWorked;
    private boolean closed;
    private Duration pause = Duration.ZERO;
    private Instant nextLogin = Instant.EPOCH;
    private String failure = "";

    /** Something done within one session. */
    interface Exchange<T> {
        T with(SshSession session) throws SshSession.BrokenException;
    }

    SshLink(List<String> command, String host, Duration patience) {
        this.command = command;
        this.host = host;
        this.patience = patience;
    }

    /** Runs an exchange, again if the link breaks meanwhile. After closing, each has a login of its own. */
    <T> T call(Exchange<T> exchange) {
        Instant deadline = Instant.now().plus(patience);
        while (true) {
            SshSession current = session(deadline);
            try {
                return exchange.with(current);
            } catch (SshSession.BrokenException e) {
                warnUnlessClosed(e);
                if (Instant.now().isAfter(deadline)) {
                    throw new SchedulerUnavailableException("The connection to " + host + " broke: " + e.getMessage());
                }
            } finally {
                release(current);
            }
        }
    }

    private synchronized void warnUnlessClosed(SshSession.BrokenException cause) {
        if (!closed) {
            LOG.warn("The connection to {} broke: {}", host, cause.getMessage());
        }
    }

    private synchronized void release(SshSession used) {
        if (!used.equals(session)) {
            used.close();
        }
    }

    private synchronized SshSession session(Instant deadline) {
        while (session == null || session.isBroken()) {
            Duration wait = Duration.between(Instant.now(), nextLogin);
            if (!failure.isEmpty() && (!hasWorked || nextLogin.isAfter(deadline))) {
                throw new SchedulerUnavailableException("Cannot log in to " + host + ": " + failure);
            } else if (wait.toMillis() > 0) {
                sleep(wait);
            } else {
                SshSession opened = logIn();
                if (opened != null && closed) {
                    return opened;
                }
                session = opened;
            }
        }
        return session;
    }

    @SuppressWarnings("WaitNotInLoop") // The caller loops.
    private synchronized void sleep(Duration time) {
        try {
            wait(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SchedulerException("Interrupted while waiting for " + host, e);
        }
    }

    private @Nullable SshSession logIn() {
        SshSession opened = new SshSession(command);
        boolean works = false;
        try {
            SshSession.Reply reply = opened.ask(GREETING.replace("MARK", opened.mark));
            works = reply.code == 0;
            failure = works
                    ? ""
                    : "its shell cannot make a temporary directory: "
                            + reply.text().strip();
        } catch (SshSession.BrokenException e) {
            failure = String.valueOf(e.getMessage());
        } finally {
            if (!works) {
                opened.close();
            }
        }
        hasWorked |= works;
        pause = works
                ? Duration.ZERO
                : Comparators.min(Comparators.max(FIRST_PAUSE, pause.multipliedBy(2)), LONGEST_PAUSE);
        nextLogin = Instant.now().plus(REFUSAL.matcher(failure).find() ? REFUSAL_PAUSE : pause);
        return works ? opened : null;
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (session != null) {
            session.close();
            session = null;
        }
    }
}
