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

/** Reads and writes Torque's scripts. It is found as a service; programs use {@code JobScripts}. */
public final class TorqueScripts extends PbsScripts {
    private static final Pattern OWN = Pattern.compile(
            "(?:[\\s,]|-l)(?:nodes|procs|pmem|feature|naccesspolicy|x)=|(?:^|\\s)-(?:t\\s*+\\d|[dwLF]\\s|[En](?:\\s|$))");
    private static final Pattern OWN_VARIABLES = Pattern.compile("PBS_(?:ARRAYID|NP|NUM_)");

    /** Makes one. */
    public TorqueScripts() {
        super(ImmutableMap.of(
                "PBS_ARRAYID",
                Meaning.INDEX,
                "PBS_NP",
                Meaning.CPUS,
                "PBS_NUM_NODES",
                Meaning.NODES,
                "PBS_NUM_PPN",
                Meaning.CPUS_PER_NODE));
    }

    @Override
    public SchedulerAdapter adapter() {
        return Torque.adapter();
    }

    @Override
    public int evidence(List<Line> directives, String text) {
        return Math.min(1, count(directives, OWN))
                + (OWN_VARIABLES.matcher(text).find() ? 1 : 0);
    }

    @Override
    public void read(List<Line> directives, Draft draft) {
        new QsubReader(draft, true).read(directives);
    }

    @Override
    public boolean takes(Indices indices) {
        return Run.of(indices).size() == 1 ? Run.of(indices).get(0).step() == 1 : indices.size() <= 100;
    }

    @Override
    public List<String> write(ScriptHeader header) {
        List<String> lines = common(header);
        header.indices().ifPresent(indices -> lines.add("-t " + indices + header.throttle()));
        if (!header.spec().isRerunnable()) {
            lines.add("-r n");
        }
        header.directory().ifPresent(directory -> lines.add("-d " + directory));
        // Torque itself ends the name of a task's file with its index.
        Map<String, String> placeholders =
                Map.of("{id}", "${PBS_JOBID}", "{array}", "${PBS_JOBID}", "{index}", "{index}");
        Map.of(Part.STDOUT, "-o ", Part.STDERR, "-e ").entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .forEach(stream -> header.file(stream.getKey(), placeholders)
                        .ifPresent(name -> lines.add(stream.getValue() + name.replaceAll("[._-]?\\{index}", ""))));
        return lines;
    }
}
