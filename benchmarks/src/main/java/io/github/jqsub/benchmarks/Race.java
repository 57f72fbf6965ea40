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

    private static final Runner JQSUB = Runner.of(Peer.JQSUB, "jqsub", "plain");
    private static final Runner FARM =
            Runner.of(Peer.JQSUB, "jqsub, in a farm", "farm").runs(3);
    private static final Runner SUBMITIT = Runner.of(Peer.SUBMITIT, "submitit");
    private static final Runner XARGS_IN_JOB =
            Runner.of(Peer.BARE, "xargs -P, in a job", "job").runs(3);

    static final List<Race> ALL = all();

    /** The races for a cluster whose directory is on NFS. */
    static final List<Race> ON_NFS = List.of(
            onSlurm("submit", "submit", 500, "Submit %,d held jobs, on NFS", JQSUB, SUBMITIT),
            wake("slurm", "on NFS", JQSUB, SUBMITIT),
            onSlurm(
                    "farm",
                    "farm",
                    100,
                    "Run %,d trivial commands, on NFS",
                    FARM.runs(1),
                    XARGS_IN_JOB.runs(1),
                    SUBMITIT.runs(1).oneJobIn(10)));

    /** Returns whether the work is a {@link Study}. */
    boolean isStudy() {
        return work.equals("study");
    }

    /** Returns whether only commands count, so that the runners can go at once. */
    boolean countsOnly() {
        return work.equals("watch");
    }

    /** Returns whether commands are counted: not on another host, and not for a delay or a study. */
    boolean countsCommands() {
        return !isStudy() && !cluster.equals("ssh") && !work.equals("wake");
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
        Runner array = Runner.of(Peer.BARE, "one bare array (same job)", "array");
        Runner loop = Runner.of(Peer.BARE, "shell loop", "loop").runs(1);
        Runner xenon = Runner.of(Peer.XENON, "Xenon").runs(2);
        Runner fewXenon = xenon.runs(1).oneJobIn(50);
        Runner psij = Runner.of(Peer.PSIJ, "PSI/J", "default").runs(1);
        Runner eagerPsij =
                Runner.of(Peer.PSIJ, "PSI/J, polling each second", "1").runs(2);
        Runner drmaa = Runner.of(Peer.DRMAA, "DRMAA", "each").runs(3);
        Runner nextflow = Runner.of(Peer.NEXTFLOW, "Nextflow's own executor", "nextflow");
        Runner localNextflow =
                Runner.of(Peer.NEXTFLOW, "Nextflow, with no scheduler", "local").runs(3);
        return List.of(
                queue(
                        "slurm",
                        "Slurm",
                        JQSUB,
                        Runner.of(Peer.JQSUB, "jqsub, submitAsync", "async").runs(3),
                        array,
                        loop,
                        SUBMITIT.runs(3),
                        psij,
                        fewXenon),
                queue(
                        "sge",
                        "Grid Engine",
                        JQSUB,
                        array,
                        loop.oneJobIn(25),
                        drmaa,
                        Runner.of(Peer.DRMAA, "DRMAA, bulk (same job)", "bulk").runs(1),
                        fewXenon),
                queue("ssh", "Slurm over SSH", JQSUB, array, fewXenon),
                onSlurm("submit-many", "submit", 10_000, "Submit %,d held jobs, Slurm", JQSUB, array, SUBMITIT.runs(3)),
                wake(
                        "slurm",
                        "Slurm",
                        JQSUB,
                        Runner.of(Peer.BARE, "squeue each 50 ms", "wait").runs(3),
                        SUBMITIT,
                        psij,
                        eagerPsij,
                        xenon),
                wake(
                        "sge",
                        "Grid Engine",
                        JQSUB,
                        Runner.of(Peer.BARE, "qsub -sync", "wait").runs(2),
                        drmaa,
                        xenon),
                wake("ssh", "Slurm over SSH", JQSUB, xenon),
                onSlurm(
                        "watch",
                        "watch",
                        500,
                        "Wait a minute on %,d held jobs, Slurm",
                        JQSUB,
                        SUBMITIT,
                        psij,
                        fewXenon),
                onSlurm(
                        "short",
                        "short",
                        200,
                        "Run %,d trivial jobs, Slurm",
                        JQSUB.runs(3),
                        array.runs(3),
                        SUBMITIT.runs(1),
                        eagerPsij.runs(1),
                        xenon.runs(1).oneJobIn(10)),
                onSlurm(
                        "farm",
                        "farm",
                        5_000,
                        "Farm %,d trivial commands",
                        FARM,
                        Runner.of(Peer.BARE, "xargs -P", "xargs").runs(3),
                        XARGS_IN_JOB,
                        Runner.of(Peer.PARALLEL, "GNU parallel", "parallel")
                                .runs(1)
                                .oneJobIn(5)),
                onSlurm("calls", "calls", 100_000, "Farm %,d trivial callables, Slurm", FARM),
                onSlurm("farm-map", "map", 100_000, "Farm a function over %,d numbers, Slurm", FARM),
                onSlurm(
                        "map",
                        "map",
                        200,
                        "Map a function over %,d values, Slurm",
                        JQSUB.runs(1),
                        FARM,
                        SUBMITIT.runs(1)),
                onSlurm(
                        "study-small",
                        "study",
                        10,
                        "A study of %,d samples, as jobs",
                        JQSUB,
                        Runner.of(Peer.JQSUB, "jqsub, over SSH", "ssh"),
                        Runner.of(Peer.COMMAND, "the command jqsub", "command"),
                        Runner.of(Peer.PLUGIN, "Nextflow on jqsub", "plugin"),
                        Runner.of(Peer.BARE, "a bare array and its child", "array"),
                        SUBMITIT,
                        nextflow,
                        localNextflow),
                onSlurm(
                        "study-large",
                        "study",
                        500,
                        "A study of %,d samples, in a pool or farm",
                        Runner.of(Peer.JQSUB, "jqsub", "pool"),
                        Runner.of(Peer.JQSUB, "jqsub, over SSH", "ssh-pool"),
                        Runner.of(Peer.COMMAND, "the command jqsub", "command-farm"),
                        Runner.of(Peer.PLUGIN, "Nextflow on jqsub", "plugin-pool")
                                .runs(3),
                        Runner.of(Peer.BARE, "xargs -P, in a job", "xargs"),
                        nextflow.runs(2),
                        localNextflow));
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
