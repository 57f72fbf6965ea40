import org.jspecify.annotations.NullMarked;

/** Recovers hung jobs and sick machines, and judges whether results can be trusted. */
@NullMarked
module io.github.jqsub.qcdoc {
    requires transitive io.github.jqsub;
    requires com.google.common;
    requires org.slf4j;

    exports io.github.jqsub.qcdoc;

    uses io.github.jqsub.spi.SchedulerAdapter;
}
