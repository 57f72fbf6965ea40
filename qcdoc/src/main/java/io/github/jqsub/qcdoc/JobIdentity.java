package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.github.jqsub.qcdoc.support.TextSettings;

/**
 * The job that is being protected, as file names and messages call it. Each character that is not printable ASCII, and
 * each {@code /}, becomes {@code _}; long values are cut short.
 *
 * @param name the job's name, which may hold dots
 * @param id the scheduler's id; a server's name after a dot is dropped
 */
public record JobIdentity(String name, String id) {
    private static final CharMatcher UNSAFE =
            CharMatcher.inRange(' ', '~').negate().or(CharMatcher.is('/'));

    /** Cleans both values. */
    public JobIdentity {
        name = clean("job name", name, 128);
        id = clean("job id", Splitter.on('.').split(id).iterator().next(), 64);
    }

    private static String clean(String field, String value, int length) {
        checkArgument(!value.isEmpty(), "%s must not be empty", field);
        return UNSAFE.replaceFrom(Ascii.truncate(value, length, ""), '_');
    }

    /** Returns the job in which this process runs. Outside a job, the id is that of the process. */
    public static JobIdentity current() {
        return of(new TextSettings(System.getenv()), "job");
    }

    static JobIdentity of(TextSettings settings, String defaultName) {
        String gridEngineTask = settings.text("JQSUB_TASK", "SGE_TASK_ID")
                .filter(task -> Longs.tryParse(task) != null)
                .map(task -> "_" + task)
                .orElse("");
        return new JobIdentity(
                settings.text("PBS_JOBNAME", "SLURM_JOB_NAME", "JOB_NAME", "LOADL_JOB_NAME")
                        .orElse(defaultName),
                settings.text("PBS_JOBID", "SLURM_JOB_ID")
                        .or(() -> settings.text("JOB_ID").map(id -> id + gridEngineTask))
                        .or(() -> settings.text("LOADL_STEP_ID").map(id -> id.replace('.', '_')))
                        .orElse(Long.toString(ProcessHandle.current().pid())));
    }

    @Override
    public String toString() {
        return name + " (" + id + ")";
    }
}
