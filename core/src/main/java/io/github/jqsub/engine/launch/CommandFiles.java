package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Writes;
import io.github.jqsub.spi.SchedulerAdapter;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Writes the private files from which the wrapper takes each task's commands. */
final class CommandFiles {
    /** Each task parses a whole file, so files are kept near this size. */
    private static final int FILE_BYTES = 8 << 10;

    private final SchedulerAdapter adapter;
    private final Function<JavaPath, Jvm.Start> jvms;
    private final UnaryOperator<JobSpec> staged;
    private final List<Launch> launches;
    private final Optional<Relay> relay;

    /** How the names of the submission's files start. */
    private final String stem;

    /** By position, the texts that have been measured. Those for which memory has no room are made again. */
    private final @Nullable String[] ownLines;

    private final @Nullable String[] bodies;

    /** Makes one for the launches of a submission, in which the tasks of an array follow each other. */
    CommandFiles(
            SchedulerAdapter adapter, JavaFiles javaFiles, String token, List<Launch> launches, Optional<Relay> relay) {
        BatchHeader batch = launches.get(0).job().batch();
        this.adapter = adapter;
        this.launches = launches;
        this.relay = relay;
        jvms = javaFiles.starts();
        staged = spec -> javaFiles.staged(spec, batch.copies());
        stem = batch.directory() + "/" + token;
        ownLines = new String[launches.size()];
        bodies = new String[launches.size()];
    }

    /** Writes the files of commands and the jobs' scripts, and returns how many tasks each file of commands holds. */
    int writeTo(Writes texts) {
        long bytes = 0;
        for (int at = 0; at < launches.size(); at++) {
            bytes += measure(at, bytes < Writes.PIECE, texts);
        }
        int perFile = (int) Math.max(1, FILE_BYTES / (bytes / launches.size() + 64));
        for (int first = 0; first < launches.size(); first += perFile) {
            texts.put(stem + ".t" + first / perFile, file(first, Math.min(launches.size(), first + perFile)));
        }
        return perFile;
    }

    /** Returns the length of what a task adds to the files, and writes its script if it is the first with one. */
    private int measure(int at, boolean keeps, Writes texts) {
        JobFiles job = launches.get(at).job();
        String own = ownLines(job);
        ownLines[at] = keeps ? own : null;
        if (!startsSpec(at)) {
            return own.length();
        }
        JobCommands commands = commands(at);
        String script = scriptFile(job);
        Optional<String> text = commands.scriptText();
        if (text.isPresent()) {
            texts.put(script, text.get());
        }
        String body = commands.forWrapper(script);
        bodies[at] = keeps ? body : null;
        return own.length() + body.length();
    }

    private boolean startsSpec(int at) {
        return at == 0
                || launches.get(at).job().specIndex()
                        != launches.get(at - 1).job().specIndex();
    }

    private JobCommands commands(int at) {
        Launch launch = launches.get(at);
        return new JobCommands(
                adapter,
                launch.request(staged),
                jvms,
                launch.job().ownScript(),
                launch.job().batch().jobDirectory());
    }

    private String scriptFile(JobFiles job) {
        return stem + ".s" + job.specIndex();
    }

    private String ownLines(JobFiles job) {
        String checks = !FileChecks.areNeeded(job)
                ? ""
                : FileChecks.before(job)
                                .map(text -> "; jq_check_inputs() { " + text + "; }")
                                .orElse("")
                        + FileChecks.after(job)
                                .map(text -> "; jq_check_outputs() { " + text + "; }")
                                .orElse("");
        return relay.isPresent() ? checks + relay.get().linesFor(job) : checks;
    }

    private String file(int from, int to) {
        StringBuilder tasks = new StringBuilder("case $jq_task in\n");
        StringBuilder specs = new StringBuilder("esac\njq_self=${jq_dir+${jq_dir##*/}}-$jq_index\ncase $jq_spec in\n");
        for (int at = from; at < to; at++) {
            appendTask(tasks, at);
            if (at == from || startsSpec(at)) {
                appendSpec(specs, at);
            }
        }
        return tasks.append(specs).append("esac\n").toString();
    }

    private void appendTask(StringBuilder text, int at) {
        JobFiles job = launches.get(at).job();
        text.append(at + 1)
                .append(") jq_index=")
                .append(job.index())
                .append(" jq_spec=")
                .append(job.specIndex());
        OptionalInt index = job.arrayIndex();
        if (index.isPresent()) {
            text.append("; export JQSUB_INDEX=").append(index.getAsInt());
        }
        text.append(ownLines[at] != null ? ownLines[at] : ownLines(job)).append(";;\n");
    }

    private void appendSpec(StringBuilder text, int at) {
        JobFiles job = launches.get(at).job();
        text.append(job.specIndex())
                .append(") ")
                .append(bodies[at] != null ? bodies[at] : commands(at).forWrapper(scriptFile(job)))
                .append(";;\n");
    }
}
