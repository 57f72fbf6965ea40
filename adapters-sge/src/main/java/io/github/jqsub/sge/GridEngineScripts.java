package io.github.jqsub.sge;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.format.Times;
import io.github.jqsub.site.Site;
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
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads and writes Grid Engine's scripts. It is found as a service; programs use {@code JobScripts}. */
public final class GridEngineScripts implements ScriptDialect {
    static final Map<String, String> PLACEHOLDERS = Map.of(
            "TASK_ID",
            "{index}",
            "JOB_ID",
            "{id}",
            "JOB_NAME",
            "{name}",
            "USER",
            "{user}",
            "HOME",
            "{home}",
            "HOSTNAME",
            "{host}");

    private static final Syntax SYNTAX = new Syntax(
            "#$",
            Pattern.compile("#\\$"),
            true,
            false,
            Pattern.compile("SGE_\\w+|PE_HOSTFILE|NQUEUES|RESTARTED"),
            "",
            Set.of("qsub", "qrsh", "qdel", "qstat", "qalter", "qacct", "qresub"));

    private static final Map<String, Meaning> VARIABLES = ImmutableMap.<String, Meaning>builder()
            .put("JOB_ID", Meaning.JOB_ID)
            .put("JOB_NAME", Meaning.JOB_NAME)
            .put("QUEUE", Meaning.QUEUE)
            .put("SGE_O_WORKDIR", Meaning.SUBMIT_DIRECTORY)
            .put("SGE_O_HOST", Meaning.SUBMIT_HOST)
            .put("SGE_TASK_ID", Meaning.INDEX)
            .put("SGE_TASK_FIRST", Meaning.FIRST_INDEX)
            .put("SGE_TASK_LAST", Meaning.LAST_INDEX)
            .put("SGE_TASK_STEPSIZE", Meaning.INDEX_STEP)
            .put("NSLOTS", Meaning.CPUS)
            .put("NHOSTS", Meaning.NODES)
            .buildOrThrow();

    /** Every cluster names its own parallel environments and resources, so these are only the usual names. */
    private static final Site TYPICAL = Site.of(GridEngine.DIALECT, GridEngine.DIALECT)
            .withProperty(
                    ParallelEnvironment.PROPERTY,
                    IntStream.rangeClosed(1, 256)
                            .mapToObj(slots -> "mpi" + slots + "=" + slots)
                            .collect(joining(", ", "smp=$pe_slots, mpi=$fill_up, ", "")))
            .withProperty(Charge.GPUS, "gpu/job")
            .withProperty(Layout.EXCLUSIVE, "exclusive")
            .withRules((site, spec, placement) -> {
                ResourceRequest request = spec.resources();
                boolean guessed =
                        request.tasks() * request.threadsPerTask() > 1 || request.gpus() > 0 || request.isExclusive();
                return guessed && spec.options().isEmpty()
                        ? placement.withNote(
                                "The names of the parallel environment and of the resources gpu and exclusive"
                                        + " differ between clusters: check them with qconf -spl and qconf -sc.")
                        : placement;
            });

    /** Makes one. */
    public GridEngineScripts() {}

    @Override
    public SchedulerAdapter adapter() {
        return GridEngine.adapter();
    }

    @Override
    public Site typicalSite() {
        return TYPICAL;
    }

    @Override
    public Syntax syntax() {
        return SYNTAX;
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        new QsubReader(draft).read(directives);
    }

    @Override
    public Map<String, Meaning> variables() {
        return VARIABLES;
    }

    @Override
    public Optional<String> mailToSubmitter(Set<Mail.Event> events) {
        return Optional.of(Option.mailOption(events));
    }

    @Override
    public boolean takes(Indices indices) {
        return indices.get(0) > 0 && Run.of(indices).size() == 1;
    }

    @Override
    public List<String> write(ScriptHeader header) {
        JobSpec spec = header.spec();
        List<String> lines = new ArrayList<>();
        header.label(100).ifPresent(name -> lines.add("-N " + name));
        lines.add("-S " + header.shell());
        lines.addAll(header.directives());
        header.indices().ifPresent(indices -> {
            lines.add("-t " + Run.of(indices).get(0));
            spec.throttle().ifPresent(tasks -> lines.add("-tc " + tasks));
        });
        if (spec.isHeld()) {
            lines.add("-h");
        }
        spec.resources()
                .wallTime()
                .ifPresent(limit ->
                        header.warning().ifPresent(before -> lines.add("-l s_rt=" + Times.clock(limit.minus(before)))));
        if (header.passesEnvironment()) {
            lines.add("-V");
        }
        header.startsWhereSubmitted();
        lines.add(header.directory().map(directory -> "-wd " + directory).orElse("-cwd"));
        Map<String, String> spelled = new HashMap<>(Map.of("{array}", "$JOB_ID"));
        PLACEHOLDERS.forEach((variable, placeholder) -> spelled.put(placeholder, "$" + variable));
        header.file(Part.STDIN, spelled).ifPresent(name -> lines.add("-i " + name));
        header.file(Part.STDOUT, spelled).ifPresent(name -> lines.add("-o " + name));
        header.file(Part.STDERR, spelled).ifPresent(name -> lines.add("-e " + name));
        if (spec.joinsOutput()) {
            lines.add("-j y");
        }
        return lines;
    }

    @Override
    public boolean arrayIsOneRange() {
        return true;
    }
}
