package io.github.jqsub.benchmarks;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableList;
import com.google.common.io.MoreFiles;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Work as users have it. A script analyses each of several samples, and a last job merges the results. Every runner
 * starts the same scripts, which are in {@code drivers/study}, and is timed from its program's start to its exit.
 *
 * @param total what the last job must find
 */
record Study(Path directory, long total) {
    private static final int LINES = 2000;
    private static final ResourceRequest NEEDS = Jobs.SMALL.withMemory(Memory.mib(200));

    /** Puts the scripts and the samples into a directory. */
    static Study in(Path directory, int samples) throws IOException {
        for (Path script : MoreFiles.listFiles(Peer.DRIVERS.resolve("study"))) {
            Files.copy(script, directory.resolve(script.getFileName()));
        }
        for (String folder : List.of("samples", "results", "logs")) {
            Options.open(Files.createDirectory(directory.resolve(folder)));
        }
        SplittableRandom random = new SplittableRandom(1);
        long total = 0;
        for (int i = 1; i <= samples; i++) {
            int[] numbers = random.ints(LINES, 0, 1000).toArray();
            total += IntStream.of(numbers).sum();
            Files.writeString(
                    directory.resolve("samples/" + i),
                    IntStream.of(numbers).mapToObj(n -> n + "\n").collect(joining()));
        }
        return new Study(directory, total);
    }

    /** Returns the jobs for the library. */
    static List<JobSpec> specs(int samples) {
        List<JobSpec> analyses = IntStream.rangeClosed(1, samples)
                .mapToObj(i -> JobSpec.command("sh", "analyse.sh", "samples/" + i, "results/" + i + ".gz")
                        .withKey("analyse-" + i)
                        .withStdout(Path.of("logs/" + i))
                        .withResources(NEEDS))
                .toList();
        return ImmutableList.<JobSpec>builder()
                .addAll(analyses)
                .add(JobSpec.shell("sh merge.sh results/*")
                        .withKey("merge")
                        .withResources(NEEDS)
                        .afterSuccessOf(analyses))
                .build();
    }

    /** Throws unless the study has been done in full. */
    void check() throws IOException {
        String found = Files.readString(directory.resolve("total")).strip();
        checkArgument(found.equals(Long.toString(total)), "The total is %s instead of %s", found, total);
    }
}
