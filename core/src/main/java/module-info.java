import org.jspecify.annotations.NullMarked;

/** Runs jobs on batch clusters. Start at {@code io.github.jqsub.Schedulers}. */
@NullMarked
module io.github.jqsub {
    requires transitive com.google.common;
    requires static transitive org.jspecify;
    requires jdk.management;
    requires jdk.unsupported;
    requires org.slf4j;

    exports io.github.jqsub;
    exports io.github.jqsub.api;
    exports io.github.jqsub.site;
    exports io.github.jqsub.spi;
    exports io.github.jqsub.spi.script;
    exports io.github.jqsub.transport;
    exports io.github.jqsub.view;

    uses io.github.jqsub.spi.SchedulerAdapter;
    uses io.github.jqsub.spi.script.ScriptDialect;
}
