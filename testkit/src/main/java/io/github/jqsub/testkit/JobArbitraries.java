package io.github.jqsub.testkit;

import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.transport.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/** jqwik generators of valid values, from plain to awkward. They shrink towards a serial job that runs one word. */
@SuppressWarnings("exports")
public final class JobArbitraries {
    private JobArbitraries() {}

    /** Returns text, possibly empty, rich in what shells and submit commands give a meaning. */
    public static Arbitrary<String> texts() {
        return Arbitraries.of(
                        "a",
                        "Z",
                        "7",
                        " ",
                        "\t",
                        "\n",
                        "\r",
                        "'",
                        "\"",
                        "\\",
                        "$x",
                        "$(x)",
                        "`x`",
                        "#",
                        "\n#SBATCH -H",
                        "\n#$ -h",
                        "\n#PBS -h",
                        "\n# @ queue",
                        "%j",
                        "*",
                        "~",
                        ";",
                        "&",
                        "|",
                        ">",
                        "!",
                        ",",
                        "=",
                        "-",
                        ":",
                        "/",
                        "{index}",
                        "é",
                        "漢",
                        "🙂")
                .list()
                .ofMaxSize(8)
                .map(pieces -> String.join("", pieces));
    }

    /** Returns amounts from 1 MiB to 1 TiB. */
    public static Arbitrary<Memory> memories() {
        return Arbitraries.longs().between(1, 1 << 20).map(Memory::mib);
    }

    /** Returns whole seconds, from one to 30 days' worth. */
    public static Arbitrary<Duration> times() {
        return Arbitraries.longs().between(1, 30 * 86_400).map(Duration::ofSeconds);
    }

    /** Returns requests of every shape, with and without memory, times and GPUs. A site or a dialect may refuse some. */
    public static Arbitrary<ResourceRequest> requests() {
        Arbitrary<ResourceRequest> ranks =
                Combinators.combine(upTo(512), upTo(8)).as(ResourceRequest::hybrid);
        Arbitrary<ResourceRequest> uniform = Arbitraries.oneOf(List.of(
                Arbitraries.just(ResourceRequest.serial()),
                upTo(128).map(ResourceRequest::threads),
                upTo(512).map(ResourceRequest::mpi),
                maybe(ranks, upTo(32), ResourceRequest::withTasksPerNode),
                Combinators.combine(ranks, upTo(8), upTo(4)).as((request, nodes, spread) -> {
                    int min = Math.min(nodes, request.tasks());
                    return request.withNodes(min, min + spread - 1);
                }),
                upTo(16).map(ResourceRequest::wholeNodes)));
        Arbitrary<ResourceRequest> chunks = Combinators.combine(upTo(8), upTo(32))
                .as(Chunk::of)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .map(kinds -> ResourceRequest.chunks(kinds.toArray(Chunk[]::new)));
        Arbitrary<ResourceRequest> requests = Arbitraries.frequencyOf(
                Tuple.of(9, maybe(uniform, upTo(8), ResourceRequest::withGpus)), Tuple.of(1, chunks));
        requests = maybe(requests, memories(), ResourceRequest::withMemory);
        requests = maybe(requests, memories(), ResourceRequest::withMemoryPerCpu);
        requests = maybe(requests, memories(), ResourceRequest::withMemoryPerNode);
        requests = maybe(requests, times(), ResourceRequest::withWallTime);
        return maybe(requests, times(), ResourceRequest::withCpuTime);
    }

    /** Returns jobs with any of {@link #requests}, as {@link #specs(Arbitrary)} does. */
    public static Arbitrary<JobSpec> specs() {
        return specs(requests());
    }

    /**
     * Returns commands and shell text with awkward arguments, names and variables; some are small arrays, or have an
     * output file, tags or retries. None is held, keyed or tied to a queue, a directory or another job. The programs are
     * {@code echo} and {@code true}.
     */
    public static Arbitrary<JobSpec> specs(Arbitrary<ResourceRequest> requests) {
        Arbitrary<String> words =
                Arbitraries.strings().withCharRange('a', 'z').ofMinLength(1).ofMaxLength(8);
        Arbitrary<JobSpec> programs = Arbitraries.oneOf(List.of(
                texts().list().ofMaxSize(4).map(arguments -> JobSpec.command("echo", arguments.toArray(String[]::new))),
                texts().map(text -> JobSpec.shell("true " + Shell.quote(text)))));
        Arbitrary<JobSpec> specs = Combinators.combine(programs, requests).as(JobSpec::withResources);
        specs = maybe(specs, texts().filter(text -> !text.isBlank()), JobSpec::withName);
        specs = maybe(
                specs,
                Arbitraries.maps(words.map(word -> "v_" + word), texts()).ofMaxSize(3),
                JobSpec::withEnvironment);
        specs = maybe(specs, texts(), (spec, value) -> spec.withTag("note", value));
        specs = maybe(specs, words, (spec, word) -> spec.withStdout(Path.of(word + ".out")));
        specs = maybe(specs, upTo(3).map(Retry::upTo), JobSpec::withRetry);
        return maybe(specs, upTo(12), (spec, last) -> spec.asArray(last % 2, last, 1 + last % 3));
    }

    private static Arbitrary<Integer> upTo(int max) {
        return Arbitraries.integers().between(1, max);
    }

    /** Applies a setting to about a third of the values. */
    private static <T, V> Arbitrary<T> maybe(Arbitrary<T> values, Arbitrary<V> settings, BiFunction<T, V, T> with) {
        return Combinators.combine(values, settings.optional(0.33))
                .as((T value, Optional<V> setting) ->
                        setting.map(chosen -> with.apply(value, chosen)).orElse(value));
    }
}
