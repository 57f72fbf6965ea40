import org.jspecify.annotations.NullMarked;

/** A fake scheduler for unit tests, and the conformance suite for adapters. JUnit and jqwik are optional. */
@NullMarked
@SuppressWarnings("exports") // Whoever uses the classes that name JUnit or jqwik requires those already.
module io.github.jqsub.testkit {
    requires transitive io.github.jqsub;
    requires com.google.common;
    requires static net.jqwik.api;
    requires static org.junit.jupiter.api;

    exports io.github.jqsub.testkit;

    uses io.github.jqsub.spi.script.ScriptDialect;

    opens io.github.jqsub.testkit to
            org.junit.platform.commons;
}
