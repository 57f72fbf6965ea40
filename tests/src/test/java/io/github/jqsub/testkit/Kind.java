package io.github.jqsub.testkit;

/** How the engine learns of jobs on a fake cluster. */
enum Kind {
    PUSHED,
    POLLED,
    WITHOUT_HISTORY;

    FakeScheduler.Builder builder() {
        return switch (this) {
            case PUSHED -> FakeScheduler.builder();
            case POLLED -> FakeScheduler.builder().withPolling();
            case WITHOUT_HISTORY -> FakeScheduler.builder().withoutHistory();
        };
    }
}
