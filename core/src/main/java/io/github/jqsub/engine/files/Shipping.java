package io.github.jqsub.engine.files;

import java.util.Map;

/** The declared inputs that must go to the cluster for one call. They go only once it is certain that the call is not refused. */
public interface Shipping {
    /** That of a call with nothing to send. */
    Shipping NONE = new Shipping() {
        @Override
        public Map<String, Content> due() {
            return Map.of();
        }

        @Override
        public void send() {}
    };

    /** Returns what the files will hold, by their paths on the cluster. */
    Map<String, Content> due();

    /** Sends those of the specs that have not been refused. */
    void send();
}
