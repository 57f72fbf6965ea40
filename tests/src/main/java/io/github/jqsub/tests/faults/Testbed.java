package io.github.jqsub.tests.faults;

import io.github.jqsub.transport.Shell;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.List;

/** One of the project's test clusters, and the ways in which a fault run disturbs it. */
enum Testbed {
    SLURM("slurm", "testbed", "/tmp"),
    SGE("sge", "testbed", "/tmp"),
    NFS3("slurm", "login", "/mnt/nfs/v3"),
    NFS4("slurm", "login", "/mnt/nfs/v4");

    /** The partition whose jobs any other job preempts, with a grace time. */
    static final String SCAVENGE = "scavenge";

    final String dialect;
    /** Where a run's directory goes. */
    final String shared;

    private final String host;

    Testbed(String dialect, String host, String shared) {
        this.dialect = dialect;
        this.host = host;
        this.shared = shared;
    }

    boolean hasNfs() {
        return this == NFS3 || this == NFS4;
    }

    boolean preempts() {
        return this != SGE;
    }

    Transport logIn() {
        String config = hasNfs()
                ? "/var/lib/testbed-nfs/ssh_config"
                : System.getenv().getOrDefault("JQSUB_SSH_CONFIG", "/var/lib/testbed/ssh/config");
        return Transport.ssh(List.of("ssh", "-F", config), host, Duration.ofMinutes(3));
    }

    /** Returns shell text that stops the controller for some seconds. Like the next ones, it is run by root in the folder {@code scripts}. */
    String restartController(int seconds) {
        return hasNfs()
                ? asAdministrator(
                        "scontrol shutdown slurmctld; while [ -e /proc/$(cat /run/slurmctld.pid)/exe -a -s /run/slurmctld.pid ]; do sleep 0.2; done; sleep "
                                + seconds + "; slurmctld")
                : "./testbed pause " + dialect + "; sleep " + seconds + "; ./testbed resume " + dialect;
    }

    static String stallServer(int seconds) {
        return "./testbed-nfs pause; sleep " + seconds + "; ./testbed-nfs resume";
    }

    /** Returns shell text that suspends the running jobs for some seconds, and prints their ids. */
    String suspend(int seconds) {
        return asAdministrator(
                this == SGE
                        ? "ids=$(qstat -u tester -s r | awk 'NR > 2 { print $1 }' | sort -u); [ -z \"$ids\" ] || { echo $ids; qmod -sj $ids; sleep "
                                + seconds + "; qmod -usj $ids; true; }"
                        : "ids=$(squeue -hu tester -p short -t R -o %A | paste -sd,); [ -z \"$ids\" ] || { echo $ids; scontrol suspend $ids; sleep "
                                + seconds + "; scontrol resume $ids; true; }");
    }

    /** Returns shell text that preempts the jobs that run in {@link #SCAVENGE}, if there are any and that is not under way. */
    String preempt() {
        return asAdministrator(
                "[ -z \"$(squeue -hu tester -p " + SCAVENGE + " -t R)\" ] || [ -n \"$(squeue -hn preemptor)\" ] || "
                        + "sbatch -J preemptor -p short --exclusive -w $(sinfo -hp " + SCAVENGE
                        + " -o %N) -D / -o /dev/null --wrap true; true");
    }

    private String asAdministrator(String text) {
        return (hasNfs() ? "./testbed-nfs run root@server sh -c " : "eval \"$(./testbed env)\"; sh -c ")
                + Shell.quote(text);
    }
}
