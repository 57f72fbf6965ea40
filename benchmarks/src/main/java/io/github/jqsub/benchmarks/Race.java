package io.github.jqsub.benchmarks;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.Set;

/**
 * One piece of work, and all who do it. The first runner is the one with which the others are compared.
 *
 * @param work what the drivers call it
 * @param cluster {@code slurm}, {@code sge}, or {@code ssh} for Slurm over SSH
 */
record Race(String id, String work, String cluster, int jobs, List<Measure> measures, List<Runner> runners) {
    /** A lap that the drivers record. The title has a {@code %,d} for the number of jobs. */
    record Measure(String lap, String title) {}

    static final List<Race> ALL = all();

    /** Returns whether only commands count, so that the runners can go at once. */
    boolean countsOnly() {
        return work.equals("watch");
    }

    /** Returns whether commands are counted: not on another host, and not for a delay. */
    boolean countsCommands() {
        return !cluster.equals("ssh") && !work.equals("wake");
    }

    Race narrowed(Set<Peer> peers, int divisor) {
        return new Race(
                id,
                work,
                cluster,
                Math.max(1, jobs / divisor),
                measures,
                runners.stream().filter(runner -> peers.contains(runner.peer())).toList());
    }

    /** Returns who runs in a round. The order turns round each time, so that no one always follows the same load. */
    List<Runner> order(int round) {
        List<Runner> due = runners.stream()
                .filter(runner -> round < (countsOnly() ? 1 : runner.mostRuns()))
                .toList();
        return round % 2 == 0 ? due : Lists.reverse(due);
    }

    private static List<Race> all() {
        Runner jqsub = Runner.of(Peer.JQSUB, "jqsub", "plain");
        Runner farm = Runner.of(Peer.JQSUB, "jqsub, in a farm", "farm");
        Runner array = Runner.of(Peer.BARE, "one bare array (same job)", "array");
        Runner loop = Runner.of(Peer.BARE, "shell loop", "loop").runs(3);
        Runner xenon = Runner.of(Peer.XENON, "Xenon").runs(3);
        Runner fewXenon = xenon.runs(2).oneJobIn(25);
        Runner psij = Runner.of(Peer.PSIJ, "PSI/J", "default").runs(3);
        Runner eagerPsij =
                Runner.of(Peer.PSIJ, "PSI/J, polling each second", "1").runs(3);
        Runner submitit = Runner.of(Peer.SUBMITIT, "submitit");
        Runner drmaa = Runner.of(Peer.DRMAA, "DRMAA", "each");
        return List.of(
                queue(
                        "slurm",
                        "Slurm",
                        jqsub,
                        Runner.of(Peer.JQSUB, "jqsub, submitAsync", "async"),
                        array,
                        loop,
                        submitit.runs(3),
                        psij,
                        fewXenon),
                queue(
                        "sge",
                        "Grid Engine",
                        jqsub,
                        array,
                        loop.oneJobIn(10),
                        drmaa,
                        Runner.of(Peer.DRMAA, "DRMAA, bulk (same job)", "bulk").runs(3),
                        fewXenon),
                queue("ssh", "Slurm over SSH", jqsub, array, fewXenon),
                wake(
                        "slurm",
                        "Slurm",
                        jqsub,
                        Runner.of(Peer.BARE, "squeue each 50 ms", "wait"),
                        submitit,
                        psij.runs(1),
                        eagerPsij,
                        xenon),
                wake(
                        "sge",
                        "Grid Engine",
                        jqsub,
                        Runner.of(Peer.BARE, "qsub -sync", "wait").runs(3),
                        drmaa,
                        xenon),
                wake("ssh", "Slurm over SSH", jqsub, xenon),
                onSlurm(
                        "watch",
                        "watch",
                        500,
                        "Wait a minute on %,d held jobs, Slurm",
                        jqsub,
                        submitit,
                        psij,
                        fewXenon),
                onSlurm(
                        "short",
                        "short",
                        200,
                        "Run %,d trivial jobs, Slurm",
                        jqsub,
                        array,
                        submitit.runs(2),
                        psij.runs(1),
                        eagerPsij,
                        xenon.runs(1)),
                onSlurm(
                        "farm",
                        "farm",
                        5_000,
                        "Farm %,d trivial commands",
                        farm,
                        Runner.of(Peer.BARE, "xargs -P", "xargs"),
                        Runner.of(Peer.BARE, "xargs -P, in a job", "job"),
                        Runner.of(Peer.PARALLEL, "GNU parallel", "parallel").runs(2)),
                onSlurm("calls", "calls", 100_000, "Farm %,d trivial callables, Slurm", farm),
                onSlurm("farm-map", "map", 100_000, "Farm a function over %,d numbers, Slurm", farm),
                onSlurm(
                        "map",
                        "map",
                        200,
                        "Map a function over %,d values, Slurm",
                        jqsub.runs(2),
                        farm,
                        submitit.runs(2)));
    }

    private static Race queue(String cluster, String name, Runner... runners) {
        return new Race(
                "submit-" + cluster,
                "queue",
                cluster,
                500,
                List.of(
                        new Measure("submit", "Submit %,d held jobs, " + name),
                        new Measure("cancel", "Cancel %,d held jobs, " + name)),
                List.of(runners));
    }

    private static Race wake(String cluster, String name, Runner... runners) {
        return new Race(
                "wake-" + cluster,
                "wake",
                cluster,
                1,
                List.of(new Measure("wake", "Wake after a job's end, " + name)),
                List.of(runners));
    }

    private static Race onSlurm(String id, String work, int jobs, String title, Runner... runners) {
        return new Race(id, work, "slurm", jobs, List.of(new Measure(work, title)), List.of(runners));
    }
}
