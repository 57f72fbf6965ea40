package io.github.jqsub.engine;

import com.google.common.base.Suppliers;
import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The driver's variables as its jobs get them: without those that describe its host, its login or a job around it. */
final class InheritedEnvironment {
    private static final Pattern HOST = Pattern.compile(
            "_|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|BASH_VERSINFO|E?UID|PPID|IFS|OPTIND|HOST|HOSTNAME|TMPDIR|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY"
                    + "|SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)|XDG_(RUNTIME_DIR|SESSION_\\w+)|DBUS_SESSION_BUS_ADDRESS|KRB5CCNAME"
                    + "|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK");
    private static final Pattern OWN = Pattern.compile(
            "jq_\\w*|JQSUB_(INDEX|TASK|JOB_ID|HOST|FARM\\w*|ATTEMPT|LAUNCHER|CGROUP|CPUS|MEMORY_MIB|EXCLUSIVE|WALL_SECONDS|START|LOCAL_\\w+|TREE_\\w+)");
    private static final Pattern JOB = Pattern.compile(
            "SLURMD?_\\w+|SRUN_\\w+|PBS_\\w+|SGE_\\w+|LOADL_\\w+|LOADLBATCH|PMIX?_\\w+|OMPI_(COMM_WORLD|UNIVERSE|APP|FIRST|NUM)_\\w+"
                    + "|JOB_(ID|NAME|SCRIPT)|NSLOTS|NHOSTS|NQUEUES|PE|PE_HOSTFILE|QUEUE|REQUEST|REQNAME|RESTARTED|ENVIRONMENT|ARC|TMP"
                    + "|NCPUS|OMP_NUM_THREADS");
    private static final Pattern LOCATES_CLUSTER = Pattern.compile(
            "SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT)|PBS_(SERVER|DEFAULT|CONF_FILE|HOME|EXEC)|SGE_(ROOT|CELL|CLUSTER_NAME|QMASTER_PORT|EXECD_PORT)|LOADL_CONFIG");
    private static final Pattern FUNCTION = Pattern.compile("BASH_FUNC_([\\w.:-]+)(?:%%|\\(\\))");
    private static final List<String> JOB_IDS =
            List.of("SLURM_JOB_ID", "PBS_JOBID", "SGE_JOB_SPOOL_DIR", "LOADL_STEP_ID", "JQSUB_JOB_ID");

    private final Transport transport;
    private final Supplier<String> script = Suppliers.memoize(this::writeScript);

    InheritedEnvironment(Transport transport) {
        this.transport = transport;
    }

    /** Returns the test for the names that neither a job nor its submit command may see. */
    Predicate<String> hidden() {
        return hiddenFromScripts().or(HOST.asMatchPredicate());
    }

    /** As {@link #hidden}, for a script on its own scheduler, which also passes on the names that describe the host. */
    Predicate<String> hiddenFromScripts() {
        boolean inJob = JOB_IDS.stream().anyMatch(transport.environment()::containsKey);
        return name -> OWN.matcher(name).matches()
                || (inJob
                        && JOB.matcher(name).matches()
                        && !LOCATES_CLUSTER.matcher(name).matches());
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
