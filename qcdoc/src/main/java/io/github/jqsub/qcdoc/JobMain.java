package io.github.jqsub.qcdoc;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.api.SchedulerException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;

/** What the programs that run inside a job have in common. */
final class JobMain {
    private static final int INTERNAL_ERROR = 70;

    private JobMain() {}

    /** Runs a controller with its history and verdict on the stream, and returns the job's exit code. */
    static int run(String name, PrintStream log, Supplier<RecoveryController.Builder> setup) {
        try {
            Verdict verdict = setup.get()
                    .onStep(step -> log.println(name + ": " + step))
                    .build()
                    .run();
            log.println(name + ": " + verdict);
            return verdict.exitCode();
        } catch (IllegalArgumentException e) {
            log.println(name + ": " + Verdict.Status.REFUSED + ": " + e.getMessage());
            return Verdict.Status.REFUSED.exitCode();
        } catch (UncheckedIOException | SchedulerException e) {
            log.println(name + ": " + e.getMessage());
            return INTERNAL_ERROR;
        }
    }

    /** These programs print their history themselves, so SLF4J need not remark that it has no provider. */
    static void quietenLogging() {
        System.getProperties().putIfAbsent("slf4j.internal.verbosity", "ERROR");
    }

    static List<String> addresses(String text) {
        return Splitter.on(CharMatcher.whitespace().or(CharMatcher.is(',')))
                .omitEmptyStrings()
                .splitToList(text);
    }
}
