package io.github.jqsub.benchmarks;

import java.util.List;

/**
 * One way to do a race's work.
 *
 * @param style the driver's first arguments
 * @param mostRuns caps the repeats of a slow runner
 * @param share a very slow runner does one job in this many, and its figures are scaled up
 */
record Runner(Peer peer, String label, List<String> style, int mostRuns, int share) {
    static Runner of(Peer peer, String label, String... style) {
        return new Runner(peer, label, List.of(style), Integer.MAX_VALUE, 1);
    }

    Runner runs(int most) {
        return new Runner(peer, label, style, most, share);
    }

    Runner oneJobIn(int jobs) {
        return new Runner(peer, label, style, mostRuns, jobs);
    }

    int jobs(Race race) {
        return Math.max(1, race.jobs() / share);
    }
}
