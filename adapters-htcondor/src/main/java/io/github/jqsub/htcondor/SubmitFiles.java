package io.github.jqsub.htcondor;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.ScriptHeader;
import io.github.jqsub.spi.script.Syntax;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads HTCondor's submit files. It is found as a service; programs use {@code JobScripts}. */
public final class SubmitFiles implements ScriptDialect {
    /** A script has no directives for HTCondor, and a submit file has nothing else but comments. */
    private static final Syntax SCRIPT = marking("(?!)");

    private static final Syntax SUBMIT_FILE = marking("(?!\\s*+#)");

    /** Neither is a likely line in a shell script. */
    private static final Pattern TELLING =
            Pattern.compile("(?im)^\\h*+(?:executable\\h++=|queue(?:\\h++[^=\\s]|\\h*+$))");

    /** Makes one. */
    public SubmitFiles() {}

    private static Syntax marking(String marker) {
        return new Syntax("", Pattern.compile(marker), true, false, Pattern.compile("_CONDOR_\\w+"), "", Set.of());
    }

    @Override
    public SchedulerAdapter adapter() {
        return HtCondor.adapter();
    }

    @Override
    public Syntax syntax() {
        return SCRIPT;
    }

    @Override
    public Syntax syntaxOf(String text) {
        return !text.stripLeading().startsWith("#!") && TELLING.matcher(text).find() ? SUBMIT_FILE : SCRIPT;
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        SubmitFileReader reader = new SubmitFileReader(new Statements(directives, draft), draft);
        Optional<Line> telling = directives.stream()
                .filter(line -> TELLING.matcher(line.text()).find())
                .findFirst();
        if (telling.isPresent()) {
            reader.readFile(telling.get());
        } else if (!directives.isEmpty()) {
            reader.readRawOptions();
        }
    }

    @Override
    public Map<String, Meaning> variables() {
        return SubmitFileReader.VARIABLES;
    }

    @Override
    public boolean takes(Indices indices) {
        return true;
    }

    @Override
    public List<String> write(ScriptHeader header) {
        throw new JobRejectedException(
                "A script cannot be translated for htcondor, which reads no directives. Submit the script's spec instead.");
    }
}
