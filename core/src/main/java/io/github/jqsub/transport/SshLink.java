package io.github.jqsub.transport;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.host.Log;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The login to a host: made when first needed, and again, with back-off, whenever it breaks. The shell of a broken login
 * may only have stalled, and still hold requests. So nothing new is asked until it has been stopped, or those have lapsed.
 */
final class SshLink implements AutoCloseable {

    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);

    /** Sites lock accounts after failed logins, so a refused one is not repeated soon. */
    private static final Duration REFUSAL_PAUSE = Duration.ofMinutes(5);

    private static final Pattern REFUSAL = Pattern.compile(
            "Permission denied|Host key verification failed|Too many authentication failures|Authentication failed");

    final String host;

    private final SshClient client;
    private final Duration patience;
    private final SshSession.Timing timing;
    private final long origin = System.nanoTime();
    private volatile @Nullable SshSession session;
    private volatile boolean closed;

    /** Held during a login, which may take minutes, so waiting for it can be interrupted. It guards the fields below. */
    private final ReentrantLock login = new ReentrantLock();

    private boolean hasWorked;
    private Duration pause = Duration.ZERO;
    private Duration nextLogin = Duration.ZERO;
    private Duration nextRequest = Duration.ZERO;
    private String failure = "";

    /** Something done within one session. */
    interface Exchange<T> {
        T with(SshSession session) throws SshSession.BrokenException;
    }

    SshLink(SshClient client, Duration patience, SshSession.Timing timing) {
        this.client = client;
        this.host = client.host;
        this.patience = patience;
        this.timing = timing;
    }

    /** Times here count from the link's making, on a clock that nobody sets. */
    private Duration now() {
        return Duration.ofNanos(System.nanoTime() - origin);
    }

    /** Runs an exchange, again if the link breaks meanwhile. After closing, each has a login of its own. */
    <T> T call(Exchange<T> exchange) {
        Duration deadline = now().plus(patience);
        while (true) {
            SshSession current = session(deadline);
            try {
                return exchange.with(current);
            } catch (SshSession.BrokenException e) {
                if (!closed) {
                    Log.warn(SshLink.class, "The connection to {} broke: {}", host, e.getMessage());
                }
                if (now().compareTo(deadline) > 0) {
                    throw new SchedulerUnavailableException("The connection to " + host + " broke: " + e.getMessage());
                }
            } finally {
                if (closed) {
                    current.close();
                }
            }
        }
    }

    /** Runs shell text that may be repeated, and that must succeed. */
    SshSession.Reply run(String verb, String path, String script) {
        return checked(verb, path, call(current -> current.ask(script)));
    }

    SshSession.Reply checked(String verb, String path, SshSession.Reply reply) {
        if (reply.code != 0) {
            String text = reply.text().strip();
            int start = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\0')) + 1;
            throw new SchedulerException("Cannot " + verb + " " + path + " on " + host + ": "
                    + Ascii.truncate(text.substring(start), 500, "..."));
        }
        return reply;
    }

    /** Sends shell text after all that has been asked so far, if the link is up, and does not wait. */
    void tell(String script) {
        SshSession current = session;
        if (current != null) {
            current.tell(script);
        }
    }

    private SshSession session(Duration deadline) {
        try {
            while (true) {
                Duration wait;
                login.lockInterruptibly();
                try {
                    SshSession current = session;
                    boolean isUp = current != null && !current.isBroken() && !closed;
                    Duration next = isUp ? nextRequest : closed ? Comparators.max(nextLogin, nextRequest) : nextLogin;
                    wait = next.minus(now());
                    boolean isDue = wait.isNegative();
                    if ((!failure.isEmpty() && !hasWorked) || (!isDue && next.compareTo(deadline) > 0)) {
                        throw new SchedulerUnavailableException(
                                failure.isEmpty()
                                        ? "The connection to " + host + " broke, and its last request may yet run"
                                        : "Cannot log in to " + host + ": " + failure);
                    } else if (isDue && isUp && current != null) {
                        return current;
                    } else if (isDue) {
                        SshSession opened = logIn(current);
                        if (opened != null && closed) {
                            if (now().compareTo(nextRequest) > 0) {
                                return opened;
                            }
                            opened.close();
                        }
                    }
                } finally {
                    login.unlock();
                }
                TimeUnit.NANOSECONDS.sleep(wait.toNanos());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SchedulerException("Interrupted while waiting for " + host, e);
        }
    }

    private @Nullable SshSession logIn(@Nullable SshSession last) {
        String earlier = failure;
        SshSession opened = client.logIn(process -> greet(new SshSession(host, process, timing), last));
        hasWorked |= opened != null;
        // A wrapper may silence ssh, so a repeated failure that gives no reason may be a refusal.
        boolean isRefusal = REFUSAL.matcher(failure).find() || (failure.equals(SshSession.NO_WORDS) && !pause.isZero());
        pause = opened != null
                ? Duration.ZERO
                : Comparators.min(Comparators.max(FIRST_PAUSE, pause.multipliedBy(2)), LONGEST_PAUSE);
        nextLogin = now().plus(isRefusal ? REFUSAL_PAUSE : pause);
        if (opened != null) {
            session = opened;
        } else if (hasWorked && !closed && (isRefusal || earlier.isEmpty())) {
            Log.warn(
                    SshLink.class,
                    "Cannot log in to {}, and will try again {}: {}",
                    host,
                    isRefusal
                            ? "in " + REFUSAL_PAUSE.toSeconds() + " s, since sites lock accounts"
                            : "with growing pauses",
                    failure);
        }
        return opened;
    }

    private @Nullable SshSession greet(SshSession opened, @Nullable SshSession last) {
        boolean works = false;
        try {
            opened.greet();
            // After closing, other threads may still be using logins of their own.
            if (last != null && last.isBroken() && !opened.replace(last)) {
                nextRequest = Comparators.max(nextRequest, now().plus(last.timeUntilLapsed()));
            }
            failure = "";
            works = true;
        } catch (SshSession.BrokenException e) {
            failure = String.valueOf(e.getMessage());
        } finally {
            if (!works) {
                opened.close();
            }
        }
        return works ? opened : null;
    }

    @Override
    public void close() {
        closed = true;
        SshSession current = session;
        if (current != null) {
            current.close();
        }
    }
}
