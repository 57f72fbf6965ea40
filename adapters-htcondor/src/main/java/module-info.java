import org.jspecify.annotations.NullMarked;

/** HTCondor for jqsub. */
@NullMarked
module io.github.jqsub.htcondor {
    requires transitive io.github.jqsub;
    requires com.google.common;

    exports io.github.jqsub.htcondor;

    provides io.github.jqsub.spi.SchedulerAdapter with
            io.github.jqsub.htcondor.HtCondor;
    provides io.github.jqsub.spi.script.ScriptDialect with
            io.github.jqsub.htcondor.SubmitFiles;
}
