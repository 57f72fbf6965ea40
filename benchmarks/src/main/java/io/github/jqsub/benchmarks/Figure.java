package io.github.jqsub.benchmarks;

import com.google.common.math.Quantiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * What one runner scored on one measure, scaled to the race's number of jobs.
 *
 * @param seconds of each run that succeeded, in rising order
 * @param note whatever a reader must know about the runs, or nothing
 */
record Figure(Runner runner, List<Double> seconds, OptionalLong commands, String note) {
    /** The figures of one measure. */
    record Row(String title, boolean timed, List<Figure> figures) {}

    /** Sums up a runner's runs. An empty one failed. The first is the one whose commands were counted. */
    static Figure of(Race race, Runner runner, String lap, List<Map<String, Lap>> runs) {
        double scale = (double) race.jobs() / runner.jobs(race);
        List<Double> seconds = runs.stream()
                .flatMap(run -> Stream.ofNullable(run.get(lap)))
                .map(found -> found.seconds() * scale)
                .sorted()
                .toList();
        Lap first = runs.get(0).get(lap);
        List<String> notes = new ArrayList<>();
        if (scale != 1) {
            notes.add((race.countsOnly() ? "with " : "scaled from ") + runner.jobs(race) + " jobs");
        }
        long failed = runs.stream().filter(Map::isEmpty).count();
        if (failed > 0) {
            notes.add(failed + " failed");
        }
        // Waiting on one job at a time costs the same however many there are.
        double commandScale = race.countsOnly() ? 1 : scale;
        return new Figure(
                runner,
                seconds,
                first == null || !race.countsCommands()
                        ? OptionalLong.empty()
                        : OptionalLong.of(Math.round(first.commands() * commandScale)),
                String.join(", ", notes));
    }

    double median() {
        return Quantiles.median().compute(seconds);
    }

    double least() {
        return seconds.get(0);
    }

    double most() {
        return seconds.get(seconds.size() - 1);
    }
}
