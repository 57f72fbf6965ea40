package io.github.jqsub.pbs;

import com.google.common.collect.ImmutableMap;
import io.github.jqsub.api.Indices;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.Run;
import io.github.jqsub.spi.script.ScriptHeader;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads and writes PBS Pro's scripts. It is found as a service; programs use {@code JobScripts}. */
public final class PbsProScripts extends PbsScripts {
    private static final Pattern OWN = Pattern.compile("(?:[\\s,]|-l)(?:select|place)=|(?:^|\\s)-J\\s*+\\d");

    /** Makes one. */
    public PbsProScripts() {
        super(ImmutableMap.of(
                "PBS_ARRAY_INDEX", Meaning.INDEX, "PBS_ARRAY_ID", Meaning.ARRAY_ID, "NCPUS", Meaning.CPUS_PER_NODE));
    }

    @Override
    public SchedulerAdapter adapter() {
        return PbsPro.adapter();
    }

    /** These count for most, since PBS Pro takes much of Torque's spelling, and Torque none of these. */
    @Override
    public int evidence(List<Line> directives, String text) {
        return 100 * count(directives, OWN) + (text.contains("PBS_ARRAY_INDEX") ? 1 : 0);
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        new QsubReader(draft, false).read(directives);
    }

    /** {@code NCPUS} counts the first chunk, which is a whole job only if there is no other. */
    @Override
    public boolean sets(String variable, List<String> directives) {
        return !variable.equals("NCPUS")
                || directives.stream().anyMatch(line -> line.startsWith("-l select=1:") || line.contains("scatter"));
    }

    @Override
    public boolean takes(Indices indices) {
        return indices.size() > 1 && Run.of(indices).size() == 1;
    }

    @Override
    public List<String> write(ScriptHeader header) {
        List<String> lines = common(header);
        header.indices().ifPresent(indices -> lines.add("-J " + Run.of(indices).get(0) + header.throttle()));
        if (!header.spec().isRerunnable() && header.indices().isEmpty()) {
            lines.add("-r n");
        }
        Map<String, String> placeholders = Map.of("{index}", "^array_index^");
        header.file(Part.STDOUT, placeholders).ifPresent(name -> lines.add("-o " + name));
        header.file(Part.STDERR, placeholders).ifPresent(name -> lines.add("-e " + name));
        return lines;
    }
}
