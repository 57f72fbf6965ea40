import org.jspecify.annotations.NullMarked;

/** PBS Professional, OpenPBS and Torque, and the site Mach. */
@NullMarked
module io.github.jqsub.pbs {
    requires transitive io.github.jqsub;
    requires com.google.common;

    exports io.github.jqsub.pbs;

    provides io.github.jqsub.spi.SchedulerAdapter with
            io.github.jqsub.pbs.PbsPro,
            io.github.jqsub.pbs.Torque;
    provides io.github.jqsub.spi.script.ScriptDialect with
            io.github.jqsub.pbs.PbsProScripts,
            io.github.jqsub.pbs.TorqueScripts;
}
