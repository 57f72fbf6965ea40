package io.github.jqsub.lsf;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Mail;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.ScriptHeader;
import io.github.jqsub.spi.script.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads and writes LSF's scripts. It is found as a service; programs use {@code JobScripts}. */
public final class LsfScripts implements ScriptDialect {
    private static final Syntax SYNTAX = new Syntax(
            Header.PREFIX,
            Pattern.compile("#BSUB(?!\\w)|\\h*+#\\h*+BSUB(?=\\h*+-)"),
            true,
            true,
            Pattern.compile("LSB_\\w+|LS_(?:SUBCWD|EXECCWD|JOBPID)"),
            "",
            Set.of("bsub", "bjobs", "bkill", "bhist", "bmod", "bpeek", "bwait", "brequeue", "blaunch", "jsrun"));

    private static final Map<String, Meaning> VARIABLES = ImmutableMap.<String, Meaning>builder()
            .put("LSB_JOBID", Meaning.JOB_ID)
            .put("LSB_JOBNAME", Meaning.JOB_NAME)
            .put("LSB_QUEUE", Meaning.QUEUE)
            .put("LS_SUBCWD", Meaning.SUBMIT_DIRECTORY)
            .put("LSB_SUB_HOST", Meaning.SUBMIT_HOST)
            .put("LSB_DJOB_HOSTFILE", Meaning.HOST_FILE)
            .put("LSB_JOBINDEX", Meaning.INDEX)
            .put("LSB_JOBINDEX_END", Meaning.LAST_INDEX)
            .put("LSB_JOBINDEX_STEP", Meaning.INDEX_STEP)
            .put("LSB_DJOB_NUMPROC", Meaning.CPUS)
            .buildOrThrow();

    private static final Map<String, String> PLACEHOLDERS = Map.of("{id}", "%J", "{array}", "%J", "{index}", "%I");

    /** Makes one. */
    public LsfScripts() {}

    @Override
    public SchedulerAdapter adapter() {
        return Lsf.adapter();
    }

    @Override
    public Syntax syntax() {
        return SYNTAX;
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        new BsubReader(draft).read(directives);
    }

    @Override
    public Map<String, Meaning> variables() {
        return VARIABLES;
    }

    @Override
    public Optional<String> mailToSubmitter(Set<Mail.Event> events) {
        return Optional.of(Header.mailOptions(events));
    }

    @Override
    public boolean takes(Indices indices) {
        return Header.takes(indices);
    }

    @Override
    public List<String> write(ScriptHeader header) {
        List<String> lines = new ArrayList<>();
        Optional<String> name = header.label(Header.MAX_NAME);
        Optional<String> range = header.indices().map(indices -> Header.range(indices) + header.throttle());
        if (name.isPresent() || range.isPresent()) {
            lines.add(Options.quoted("J", name.orElse("job") + range.orElse("")));
        }
        lines.addAll(Options.withOneRequirement(Options.of(header.directives()).toList()));
        if (header.spec().isHeld()) {
            lines.add("-H");
        }
        header.startsWhereSubmitted();
        header.directory().ifPresent(directory -> lines.add("-cwd " + directory));
        header.file(Part.STDIN, PLACEHOLDERS).ifPresent(file -> lines.add("-i " + file));
        // Without -o the output would be mailed, and without -e the error output joins it.
        lines.add(header.file(Part.STDOUT, PLACEHOLDERS)
                .map(file -> (appends(header, Part.STDOUT, file) ? "-o " : "-oo ") + file)
                .orElse(range.isPresent() ? "-o lsf-%J_%I.out" : "-o lsf-%J.out"));
        header.file(Part.STDERR, PLACEHOLDERS)
                .ifPresent(file -> lines.add((appends(header, Part.STDERR, file) ? "-e " : "-eo ") + file));
        return lines;
    }

    /** Tasks that share a file would erase each other's output. */
    private static boolean appends(ScriptHeader header, Part part, String file) {
        return header.appends(part) || (header.indices().isPresent() && !file.contains("%I"));
    }

    @Override
    public boolean arrayIsOneRange() {
        return true;
    }
}
