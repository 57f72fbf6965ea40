import io.github.jqsub.sge.GridEngine;
import io.github.jqsub.spi.SchedulerAdapter;
import org.jspecify.annotations.NullMarked;

/** Grid Engine for jqsub. */
@NullMarked
module io.github.jqsub.sge {
    requires transitive io.github.jqsub;
    requires com.google.common;
    requires java.xml;

    exports io.github.jqsub.sge;

    provides SchedulerAdapter with
            GridEngine;
    provides io.github.jqsub.spi.script.ScriptDialect with
            io.github.jqsub.sge.GridEngineScripts;
}
