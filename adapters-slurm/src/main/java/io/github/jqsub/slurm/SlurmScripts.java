package io.github.jqsub.slurm;

import com.google.common.base.Joiner;
import com.google.common.collect.ImmutableBiMap;
import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.format.Times;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.Run;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.ScriptHeader;
import io.github.jqsub.spi.script.Syntax;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes {@code sbatch} scripts. It is found as a service; programs use {@code JobScripts}. */
public final class SlurmScripts implements ScriptDialect {
    private static final Syntax SYNTAX = new Syntax(
            "#SBATCH",
            Pattern.compile("#SBATCH(?!\\w)"),
            false,
            false,
            Pattern.compile("SLURMD?_\\w+"),
            "srun",
            Set.of("sbatch", "scontrol", "scancel", "squeue", "sacct", "sstat", "sbcast", "salloc", "sinfo"));

    private static final Map<String, Meaning> VARIABLES = ImmutableMap.<String, Meaning>builder()
            .put("SLURM_JOB_ID", Meaning.JOB_ID)
            .put("SLURM_JOBID", Meaning.JOB_ID)
            .put("SLURM_ARRAY_JOB_ID", Meaning.ARRAY_ID)
            .put("SLURM_JOB_NAME", Meaning.JOB_NAME)
            .put("SLURM_JOB_PARTITION", Meaning.QUEUE)
            .put("SLURM_SUBMIT_DIR", Meaning.SUBMIT_DIRECTORY)
            .put("SLURM_SUBMIT_HOST", Meaning.SUBMIT_HOST)
            .put("SLURM_ARRAY_TASK_ID", Meaning.INDEX)
            .put("SLURM_ARRAY_TASK_MIN", Meaning.FIRST_INDEX)
            .put("SLURM_ARRAY_TASK_MAX", Meaning.LAST_INDEX)
            .put("SLURM_ARRAY_TASK_STEP", Meaning.INDEX_STEP)
            .put("SLURM_ARRAY_TASK_COUNT", Meaning.INDEX_COUNT)
            .put("SLURM_CPUS_PER_TASK", Meaning.THREADS)
            .put("SLURM_NTASKS", Meaning.TASKS)
            .put("SLURM_NPROCS", Meaning.TASKS)
            .put("SLURM_JOB_NUM_NODES", Meaning.NODES)
            .put("SLURM_NNODES", Meaning.NODES)
            .put("SLURM_NTASKS_PER_NODE", Meaning.TASKS_PER_NODE)
            .put("SLURM_CPUS_ON_NODE", Meaning.CPUS_PER_NODE)
            .put("SLURM_MEM_PER_NODE", Meaning.MIB_PER_NODE)
            .put("SLURM_MEM_PER_CPU", Meaning.MIB_PER_CPU)
            .buildOrThrow();

    /** Variables that a job gets only if it has a certain option. */
    private static final Map<Meaning, String> NEEDS = Map.of(
            Meaning.THREADS, "--cpus-per-task=",
            Meaning.TASKS, "--ntasks=",
            Meaning.TASKS_PER_NODE, "--ntasks-per-node=",
            Meaning.MIB_PER_NODE, "--mem=",
            Meaning.MIB_PER_CPU, "--mem-per-cpu=");

    private static final Map<String, String> PLACEHOLDERS =
            Map.of("{index}", "%a", "{id}", "%j", "{array}", "%A", "{name}", "%x", "{user}", "%u", "{host}", "%N");

    /** Makes one. */
    public SlurmScripts() {}

    @Override
    public SchedulerAdapter adapter() {
        return Slurm.adapter();
    }

    @Override
    public Syntax syntax() {
        return SYNTAX;
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        List<Option> options = new ArrayList<>();
        directives.forEach(line -> options.addAll(SbatchOptions.of(line)));
        if (options.stream().noneMatch(option -> option.name().equals("ignore-pbs"))) {
            options.addAll(BorrowedOptions.of(draft));
        }
        new SbatchReader(draft).read(options);
    }

    @Override
    public Map<String, Meaning> variables() {
        return VARIABLES;
    }

    @Override
    public boolean sets(String variable, List<String> directives) {
        String option = NEEDS.get(VARIABLES.get(variable));
        return option == null || directives.stream().anyMatch(directive -> directive.startsWith(option));
    }

    @Override
    public Optional<String> mailToSubmitter(Set<Mail.Event> events) {
        return Optional.of("--mail-type=" + Joiner.on(',').join(events));
    }

    @Override
    public boolean takes(Indices indices) {
        return true;
    }

    @Override
    public List<String> write(ScriptHeader header) {
        JobSpec spec = header.spec();
        List<String> lines = new ArrayList<>();
        spec.name().ifPresent(name -> lines.add("--job-name=" + Line.quote(name)));
        lines.addAll(header.directives());
        header.indices().ifPresent(indices -> {
            List<Run> runs = Run.of(indices);
            lines.add("--array=" + (runs.size() == 1 ? runs.get(0) : indices) + header.throttle());
        });
        if (spec.isHeld()) {
            lines.add("--hold");
        }
        header.warning().ifPresent(time -> lines.add("--signal=B:USR1@" + Times.seconds(time)));
        header.startsWhereSubmitted();
        header.directory().ifPresent(directory -> lines.add("--chdir=" + directory));
        file(header, Part.STDIN).ifPresent(name -> lines.add("--input=" + name));
        file(header, Part.STDOUT).ifPresent(name -> lines.add("--output=" + name));
        if (!spec.joinsOutput()) {
            lines.add("--error="
                    + file(header, Part.STDERR)
                            .orElse(header.indices().isPresent() ? "slurm-%A_%a.err" : "slurm-%j.err"));
        }
        return lines;
    }

    /** A backslash would turn all placeholders off. */
    private static Optional<String> file(ScriptHeader header, Part part) {
        return header.file(
                        part,
                        PLACEHOLDERS,
                        text -> Optional.of(text.replace("%", "%%")).filter(name -> !name.contains("\\")))
                .map(Line::quote);
    }

    /** Returns a file's name with Slurm's placeholders as those of {@link Draft#file}. */
    static String pattern(String name) {
        Map<String, String> meanings =
                new HashMap<>(ImmutableBiMap.copyOf(PLACEHOLDERS).inverse());
        meanings.putAll(Map.of("%J", "{id}", "%%", "%", "%n", "0", "%t", "0", "%s", "batch"));
        return name.contains("\\")
                ? name.replace("\\", "")
                : Pattern.compile("%\\d{0,2}(.)")
                        .matcher(name)
                        .replaceAll(found ->
                                Matcher.quoteReplacement(meanings.getOrDefault("%" + found.group(1), found.group())));
    }
}
