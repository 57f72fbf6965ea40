import org.jspecify.annotations.NullMarked;

/** IBM LoadLeveler with Blue Gene/L, and the site JUBL. */
@NullMarked
module io.github.jqsub.loadleveler {
    requires transitive io.github.jqsub;
    requires com.google.common;

    exports io.github.jqsub.loadleveler;

    provides io.github.jqsub.spi.SchedulerAdapter with
            io.github.jqsub.loadleveler.LoadLeveler;
    provides io.github.jqsub.spi.script.ScriptDialect with
            io.github.jqsub.loadleveler.LoadLevelerScripts;
}
