package io.github.jqsub.qcdoc;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells people about events. Each notifier is called on a thread of its own, in the order of the events, so one that
 * throws or hangs changes no outcome.
 */
@FunctionalInterface
public interface Notifier {
    /** Returns a notifier that logs through SLF4J: the hardware report as information, the rest as warnings. */
    static Notifier logging() {
        Logger log = LoggerFactory.getLogger(RecoveryController.class);
        return (job, event) -> {
            String text = (event.summary() + "\n" + event.details()).strip();
            if (event instanceof Event.HardwareReport) {
                log.info("Job {}: {}", job, text);
            } else {
                log.warn("Job {}: {}", job, text);
            }
        };
    }

    /** Delivers one event. An interrupt means that the controller waits no longer. */
    void send(JobIdentity job, Event event);
}
