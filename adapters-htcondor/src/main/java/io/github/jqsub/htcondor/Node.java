package io.github.jqsub.htcondor;

import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;

/** What a job finds on its machine, and what it must do there first. */
final class Node {
    /** A job's cgroup is named after the directory for jobs and its slot. */
    static final String CGROUPS = "*_$_CONDOR_SLOT@*";

    /** No variable of HTCondor's holds the id or the resources, but a file with the job's attributes does. */
    static final JobVariables VARIABLES = JobVariables.NONE
            .with(Meaning.ID, "JQSUB_CONDOR_ID", "ClusterId")
            .with(Meaning.NUMBERS_FILE, "_CONDOR_JOB_AD")
            .with(Meaning.INDEX, "ProcId")
            .with(Meaning.NODE_CPUS, "CpusProvisioned", "RequestCpus")
            .with(Meaning.NODE_MIB, "MemoryProvisioned", "RequestMemory")
            .with(Meaning.SCRATCH, "_CONDOR_SCRATCH_DIR")
            .withAll(
                    "_CONDOR_\\w+|_CHIRP_\\w+|JQSUB_CONDOR_\\w+|CONDOR_STARTER_PID|BATCH_SYSTEM|TEMP|(APPTAINER|SINGULARITY)_CACHEDIR"
                            + "|NVIDIA_VISIBLE_DEVICES|CUBACORES|GOMAXPROCS|OMP_THREAD_LIMIT|PYTHON_CPU_COUNT|ROOT_MAX_THREADS"
                            + "|(JULIA|MKL|NUMEXPR|OPENBLAS|TF)_NUM_THREADS|TF_LOOP_PARALLEL_ITERATIONS",
                    "_CONDOR_((SCHEDD|COLLECTOR|CONDOR)_HOST|SCHEDD_NAME|SCHEDD_ADDRESS_FILE|SEC_\\w+)");

    /**
     * HTCondor signals only a job's first process, which leads the job's process group. That process gets the id and the task as
     * arguments. It runs the script again without them, and passes each signal on to the whole group. HTCondor leaves PIPE
     * ignored, and a shell makes a command in the background ignore INT and QUIT. A recent {@code env} undoes all that, and bash's
     * {@code trap} the latter.
     */
    static final String PROLOGUE = """
            if [ $# = 2 ]; then
                export JQSUB_CONDOR_ID="$1" JQSUB_CONDOR_TASK="$2" PATH
                set -- env --default-signal
                "$@" true 2>/dev/null || set --
                jq_relayed=
                jq_relay() { trap '' "$1"; kill -s "$1" 0; trap "jq_relay $1" "$1"; jq_relayed=1; }
                for jq_each in TERM HUP INT USR1 USR2 XCPU; do trap "jq_relay $jq_each" $jq_each; done
                (trap - INT QUIT; [ -z "$jq_relayed" ] || exit 143; exec "$@" /bin/sh "$0") &
                until wait $!; jq_status=$?; ! kill -0 $! 2>/dev/null; do :; done
                exit $jq_status
            fi\
            """;

    private Node() {}
}
