package io.github.jqsub.engine.launch;

import com.google.common.base.Suppliers;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The driver's variables as its jobs get them: without those that describe its host, its login or a job around it. */
public final class InheritedEnvironment {
    private static final Pattern HOST = Pattern.compile(
            "_|PWD|OLDPWD|SHLVL|BASHOPTS|BASH_VERSINFO|E?UID|PPID|IFS|OPTIND|HOST|HOSTNAME|TMPDIR|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY"
                    + "|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|XDG_(RUNTIME_DIR|SESSION_\\w+)|DBUS_SESSION_BUS_ADDRESS|KRB5CCNAME"
                    + "|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK");
    private static final Pattern OWN = Pattern.compile(
            "jq_\\w*|SHELLOPTS|JQSUB_(INDEX|TASK|JOB_ID|HOST|FARM\\w*|POOL\\w*|ATTEMPT|LAUNCHER|CGROUP|CPUS|MEMORY_MIB|VARIABLES|EXCLUSIVE|WALL_SECONDS|START|WARNING_SIGNAL|SHELL|LOCAL_\\w+|TREE_\\w+)");
    /** What any scheduler or MPI may set for a job. Each adapter names the variables of its own scheduler. */
    private static final Pattern ANY_JOB =
            Pattern.compile("PMIX?_\\w+|OMPI_(COMM_WORLD|UNIVERSE|APP|FIRST|NUM)_\\w+|TMP|OMP_NUM_THREADS");

    private static final Pattern FUNCTION = Pattern.compile("BASH_FUNC_([\\w.:-]+)(?:%%|\\(\\))");
    private final Transport transport;
    private final Supplier<String> script = Suppliers.memoize(this::writeScript);

    /** The schedulers in whose jobs the driver itself runs. */
    private final Supplier<List<JobVariables>> surrounding;

    public InheritedEnvironment(Transport transport, JobVariables own) {
        surrounding = Suppliers.memoize(() -> Stream.concat(Stream.of(own), JobVariables.installed().stream())
                .filter(each -> each.areSetIn(transport.environment()))
                .toList());
        this.transport = transport;
    }

    /** Returns the test for the names that neither a job nor its submit command may see. */
    public Predicate<String> hidden() {
        return hiddenFromScripts().or(HOST.asMatchPredicate());
    }

    /** As {@link #hidden}, for a script on its own scheduler, which also passes on the names that describe the host. */
    public Predicate<String> hiddenFromScripts() {
        List<JobVariables> around = surrounding.get();
        return name -> OWN.matcher(name).matches()
                || around.stream()
                        .anyMatch(job ->
                                job.describesJob(name) || ANY_JOB.matcher(name).matches());
    }

    /** Returns a POSIX script that exports the variables, and leaves the exported bash functions in {@code jq_functions}. */
    String script() {
        return script.get();
    }

    private String writeScript() {
        StringBuilder functions = new StringBuilder();
        transport.environment().forEach((name, value) -> {
            Matcher function = FUNCTION.matcher(name);
            if (function.matches() && value.startsWith("() {")) {
                functions.append(function.group(1) + " " + value + "\nexport -f " + function.group(1) + "\n");
            }
        });
        return transport.exports(hidden()) + "jq_functions=" + Shell.quote(functions.toString()) + "\n";
    }
}
