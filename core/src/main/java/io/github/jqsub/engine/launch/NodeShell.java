package io.github.jqsub.engine.launch;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Writes a scheduler's command for a job to run on its node, so that the command sees the driver's variables and none of that job's. */
public final class NodeShell {
    private static final Set<String> ANY_PROGRAM_NEEDS =
            Set.of("PATH", "HOME", "USER", "LOGNAME", "TZ", "LD_LIBRARY_PATH");

    /** The site's property that says {@code false} if its jobs must not run the scheduler's commands. */
    public static final String PROPERTY = "nodesMaySubmit";

    private NodeShell() {}

    /** Returns the commands of a dialect, unless it has none or the site forbids them. */
    public static Optional<NodeCommands> commands(SchedulerAdapter adapter, Site site) {
        return site.property(PROPERTY)
                        .filter(value -> Set.of("false", "no", "off", "0").contains(Ascii.toLowerCase(value.strip())))
                        .isPresent()
                ? Optional.empty()
                : adapter.nodeCommands();
    }

    /**
     * Returns the command line.
     *
     * @param quote makes a shell word of each of its words
     * @param inherited a script that exports further variables, which need not exist
     */
    public static String line(
            Command command,
            UnaryOperator<String> quote,
            NodeCommands commands,
            Transport transport,
            String inherited) {
        Map<String, String> driver =
                new TreeMap<>(Maps.filterKeys(transport.environment(), name -> name.matches("[A-Za-z]\\w*")));
        List<String> words = new ArrayList<>();
        driver.forEach((name, value) -> {
            if (ANY_PROGRAM_NEEDS.contains(name) || commands.need(name)) {
                words.add(name + "=" + value);
            }
        });
        command.variables().forEach((name, value) -> words.add(name + "=" + value));
        String script = "[ ! -f \"$0\" ] || . \"$0\"; unset jq_functions"
                + driver.keySet().stream()
                        .filter(command.hidden())
                        .map(name -> " " + name)
                        .collect(joining()) + "; cd "
                + Shell.quote(command.directory().orElse(transport.directory())) + " 2>/dev/null; exec \"$@\"";
        Collections.addAll(words, "/bin/sh", "-c", script, inherited);

        // A ticket of Kerberos is the node's own.
        return "env -i ${KRB5CCNAME:+KRB5CCNAME=\"$KRB5CCNAME\"} " + Shell.join(words)
                + command.words().stream().map(quote).collect(joining(" ", " ", ""));
    }
}
