import org.jspecify.annotations.NullMarked;

/** Runs jobs on Slurm. */
@NullMarked
module io.github.jqsub.slurm {
    requires transitive io.github.jqsub;
    requires com.google.common;

    exports io.github.jqsub.slurm;

    provides io.github.jqsub.spi.SchedulerAdapter with
            io.github.jqsub.slurm.SlurmAdapter;
    provides io.github.jqsub.spi.script.ScriptDialect with
            io.github.jqsub.slurm.SlurmScripts;
}
