package io.github.jqsub.examples;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Suitability;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;

/** Prints a request's plan at every built-in site, the most suitable first, and why the others refuse it. */
public final class CompareSites {
    private static final String USAGE = "usage: CompareSites [threads|mpi COUNT MEMORY HOURS], as in: mpi 100 200G 24";

    private CompareSites() {}

    /** Takes a request; by default 12 threads with 28 GiB for 48 hours. */
    public static void main(String[] args) {
        try {
            print(request(args.length == 0 ? List.of("threads", "12", "28G", "48") : List.of(args)), System.out);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + USAGE);
            System.exit(2);
        }
    }

    static ResourceRequest request(List<String> words) {
        checkArgument(words.size() == 4 && words.get(0).matches("threads|mpi"), "not a request: %s", words);
        int count = Integer.parseInt(words.get(1));
        return (words.get(0).equals("mpi") ? ResourceRequest.mpi(count) : ResourceRequest.threads(count))
                .withMemory(Memory.parse(words.get(2)))
                .withWallTime(Duration.ofHours(Integer.parseInt(words.get(3))));
    }

    static void print(ResourceRequest request, PrintStream out) {
        JobSpec spec = JobSpec.command("./simulate", "in.dat").withResources(request);
        for (Suitability site : Schedulers.rank(spec)) {
            out.println("=== " + site + "\n");
            site.plan().ifPresent(out::println);
        }
    }
}
