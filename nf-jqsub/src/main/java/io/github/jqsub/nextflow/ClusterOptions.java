package io.github.jqsub.nextflow;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.JobScripts;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.NativeOption;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reads the directive {@code clusterOptions}, whose text Nextflow's own executors write into the job script. */
final class ClusterOptions {
    private static final ImmutableMap<String, String> PREFIXES =
            ImmutableMap.of("slurm", "#SBATCH", "sge", "#$", "pbspro", "#PBS", "torque", "#PBS", "lsf", "#BSUB");

    /** Either quoted text, as group 1, or an option that redirects the output, with its value. */
    private static final Pattern REDIRECTION = Pattern.compile(
            "(\"[^\"]*\"|'[^']*')|(?<!\\S)(?:-[oej]\\s+|--(?:output|error)[=\\s]\\s*)(?:\"[^\"]*\"|'[^']*'|\\S)+");

    private final String dialect;
    private final List<String> lines;

    /** Takes text or a list of texts, each of which may have several lines. Output always goes to {@code .command.log}. */
    ClusterOptions(String dialect, @Nullable Object value) {
        this.dialect = dialect;
        String prefix = PREFIXES.getOrDefault(dialect, "");
        lines = (value instanceof Collection<?> list ? list.stream() : Stream.ofNullable(value))
                .flatMap(item -> Values.text(item).stream())
                .flatMap(Splitter.onPattern(dialect.equals("htcondor") ? "\\R|;" : "\\R")
                        .trimResults()::splitToStream)
                .map(line -> line.startsWith(prefix) ? line.substring(prefix.length()) : line)
                .map(line -> REDIRECTION.matcher(line).replaceAll("$1").strip())
                .filter(line -> !line.isEmpty())
                .toList();
    }

    NativeOption[] toOptions() {
        return lines.stream().map(line -> NativeOption.raw(dialect, line)).toArray(NativeOption[]::new);
    }

    /** Returns a job with what the options ask for, as far as jqsub can read them. The scheduler judges the rest. */
    JobSpec stated() {
        String prefix = PREFIXES.get(dialect);
        if (prefix != null && !lines.isEmpty()) {
            try {
                return JobScripts.parse(lines.stream()
                                .map(line -> prefix + " " + line + "\n")
                                .collect(Collectors.joining("", "#!/bin/bash\n", "true\n")))
                        .spec();
            } catch (MalformedScriptException e) {
                LoggerFactory.getLogger(ClusterOptions.class).debug("Cannot read the options {}", lines, e);
            }
        }
        return JobSpec.command("true");
    }
}
