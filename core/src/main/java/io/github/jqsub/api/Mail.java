package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Sets;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Mail that the scheduler sends about a job.
 *
 * @param address one mail address or local user name
 * @param events when to send; not empty
 */
public record Mail(String address, Set<Event> events) {
    private static final Pattern ADDRESS = Pattern.compile("\\w[\\w.%+=-]*(@[A-Za-z0-9][A-Za-z0-9.-]*)?");

    /** An occasion for mail. */
    public enum Event {
        /** The job started. */
        BEGIN,
        /** The job ended. */
        END,
        /** The job failed or was aborted. */
        FAIL
    }

    /** Checks the address, which goes into a directive and a mail header. */
    public Mail {
        Checks.matching("mail address", address, ADDRESS, "must be one plain address, such as me@example.org");
        checkArgument(!events.isEmpty(), "mail events must not be empty");
        events = Sets.immutableEnumSet(events);
    }
}
