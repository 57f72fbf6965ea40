package io.github.jqsub.qcdoc;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.qcdoc.controller.Wording;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.function.Supplier;

/** What the programs that run inside a job have in common. */
final class JobMain {
    private static final int INTERNAL_ERROR = 70;

    private JobMain() {}

    /** Runs a controller with its history and verdict on the error stream, and exits with the verdict's code. */
    static void exit(String name, Supplier<RecoveryController.Builder> setup) {
        // The history is printed here, so SLF4J need not remark that it has no provider.
        System.getProperties().putIfAbsent("slf4j.internal.verbosity", "ERROR");
        System.exit(run(name, System.err, setup));
    }

    private static int run(String name, PrintStream log, Supplier<RecoveryController.Builder> setup) {
        try {
            RecoveryController.Builder controller = setup.get();
            Wording words = controller.wording();
            Verdict verdict = controller
                    .onStep(step -> words.line(step).ifPresent(line -> log.println(name + ": " + line)))
                    .build()
                    .run();
            log.println(name + ": " + words.conclusion(verdict));
            return verdict.exitCode();
        } catch (IllegalArgumentException e) {
            log.println(name + ": " + Verdict.Status.REFUSED + ": " + e.getMessage());
            return Verdict.Status.REFUSED.exitCode();
        } catch (UncheckedIOException | SchedulerException e) {
            log.println(name + ": " + e.getMessage());
            return INTERNAL_ERROR;
        }
    }
}
