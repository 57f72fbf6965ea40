import org.jspecify.annotations.NullMarked;

/** Runs jobs on batch clusters. Start at {@code io.github.jqsub.Schedulers}. */
@NullMarked
@SuppressWarnings("module") // The modules that get qualified exports are built after this one.
module io.github.jqsub {
    requires com.google.common;
    requires static transitive org.jspecify;
    requires jdk.management;
    requires jdk.unsupported;
    requires org.slf4j;

    exports io.github.jqsub;
    exports io.github.jqsub.api;
    exports io.github.jqsub.site;
    exports io.github.jqsub.spi;
    exports io.github.jqsub.spi.script;
    exports io.github.jqsub.spi.variables;
    exports io.github.jqsub.transport;
    exports io.github.jqsub.view;
    exports io.github.jqsub.format to
            io.github.jqsub.loadleveler,
            io.github.jqsub.pbs,
            io.github.jqsub.qcdoc,
            io.github.jqsub.sge,
            io.github.jqsub.slurm;
    exports io.github.jqsub.spi.inprocess to
            io.github.jqsub.testkit;
    exports io.github.jqsub.nfs to
            io.github.jqsub.qcdoc;
    exports io.github.jqsub.process to
            io.github.jqsub.qcdoc;

    uses io.github.jqsub.spi.SchedulerAdapter;
    uses io.github.jqsub.spi.script.ScriptDialect;
    uses io.github.jqsub.spi.variables.JobVariables.Catalog;

    provides io.github.jqsub.spi.variables.JobVariables.Catalog with
            io.github.jqsub.local.InstalledVariables;
}
