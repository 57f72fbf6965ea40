import io.github.jqsub.lsf.Lsf;
import io.github.jqsub.lsf.LsfScripts;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.script.ScriptDialect;
import org.jspecify.annotations.NullMarked;

/** LSF for jqsub. */
@NullMarked
module io.github.jqsub.lsf {
    requires transitive io.github.jqsub;
    requires com.google.common;

    exports io.github.jqsub.lsf;

    provides SchedulerAdapter with
            Lsf;
    provides ScriptDialect with
            LsfScripts;
}
