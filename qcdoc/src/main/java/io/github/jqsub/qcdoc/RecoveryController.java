package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.qcdoc.controller.Recovery;
import io.github.jqsub.qcdoc.controller.RecoverySetup;
import io.github.jqsub.qcdoc.controller.Wording;
import io.github.jqsub.qcdoc.support.Quantities;
import io.github.jqsub.qcdoc.support.Waiting;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a program on a {@link Machine}: boots it, watches for a hang, power-cycles within a budget, and judges the
 * results. A controller runs once. It is thread-safe.
 */
public final class RecoveryController {
    /** The states of a job. */
    public enum State {
        /** Checks that the machine is allocated and the script exists. */
        PRECHECK,
        /** Connects to the machine. */
        CONNECT,
        /** Makes one of the two attempts to boot that each power cycle has. */
        BOOT,
        /** Runs the program under the idle watch. */
        RUN,
        /** Stops a program that hangs. */
        KILL,
        /** Disconnects, and looks at the budget of power cycles. */
        DECIDE,
        /** Power-cycles the machine. */
        POWER_CYCLE,
        /** Holds the jobs that wait for a broken machine. */
        HOLD,
        /** Makes the checksum test and the closing checks. */
        FINISH,
        /** The verdict is made. */
        DONE
    }

    static final int DEFAULT_POWER_CYCLES = 3;
    private static final Duration SHUTDOWN_PATIENCE = Duration.ofMinutes(1);

    private final RecoverySetup setup;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private boolean used;
    private boolean cancelled;
    private @Nullable Thread runner;

    private RecoveryController(RecoverySetup setup) {
        this.setup = setup;
    }

    /** Returns a builder for a job on this machine whose results are judged by these limits. */
    public static Builder builder(Machine machine, ErrorLimits limits) {
        return new Builder(machine, limits);
    }

    /**
     * Runs the job on this thread, and returns once none of its processes is left. An interrupt cancels the job and
     * keeps the thread's flag. The end of the JVM cancels it too.
     *
     * @throws UncheckedIOException if diagnostics cannot be written; that is no fault of the machine, so no job is held
     * @throws IllegalStateException if called a second time
     */
    public Verdict run() {
        Thread hook = new Thread(
                () -> {
                    cancel();
                    Waiting.stubbornly(stopped, SHUTDOWN_PATIENCE);
                },
                "jqsub-recovery-shutdown");
        enter(hook);
        try {
            return new Recovery(setup).run();
        } finally {
            leave(hook);
        }
    }

    /** Makes {@link #run} end the job's processes and return {@code CANCELLED}. It does not wait. Harmless when late. */
    public synchronized void cancel() {
        if (!cancelled && runner != null) {
            runner.interrupt();
        }
        cancelled = true;
    }

    private synchronized void enter(Thread hook) {
        checkState(!used, "A RecoveryController runs only once");
        used = true;
        Runtime.getRuntime().addShutdownHook(hook);
        runner = Thread.currentThread();
        if (cancelled) {
            runner.interrupt();
        }
    }

    private synchronized void leave(Thread hook) {
        runner = null;
        if (cancelled) {
            Thread.interrupted(); // The interrupt was only this class's way to cancel.
        }
        stopped.complete(null);
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException e) {
            // The JVM is ending, and the hook has nothing left to wait for.
        }
    }

    /** Collects the settings of a controller. Each is checked when it is given. */
    public static final class Builder {
        private final Machine machine;
        private final ErrorLimits limits;
        private final List<Notifier> notifiers = new ArrayList<>();
        private Optional<JobIdentity> job = Optional.empty();
        private Path directory = Path.of("");
        private Optional<IdleWatch> watch = Optional.empty();
        private int maxPowerCycles = DEFAULT_POWER_CYCLES;
        private int maxReruns;
        private Optional<QueueHold> hold = Optional.empty();
        private Duration notifierTimeout = Duration.ofSeconds(10);
        private RecoveryClock clock = RecoveryClock.system();
        private Wording wording = Wording.QCDOC;
        private Consumer<Verdict.Step> listener = Builder::log;

        private Builder(Machine machine, ErrorLimits limits) {
            this.machine = requireNonNull(machine, "machine");
            this.limits = requireNonNull(limits, "limits");
        }

        private static void log(Verdict.Step step) {
            Logger log = LoggerFactory.getLogger(RecoveryController.class);
            if (step.event().isEmpty() && !step.note().isEmpty()) {
                log.info("{}", step);
            } else {
                log.debug("{}", step);
            }
        }

        /** Names the job; {@link JobIdentity#current} by default. */
        public Builder job(JobIdentity job) {
            this.job = Optional.of(job);
            return this;
        }

        /** Puts the job's directory of diagnostics here, instead of in the working directory. */
        public Builder diagnosticsIn(Path directory) {
            this.directory = requireNonNull(directory, "directory");
            return this;
        }

        /** Watches for a hang. Without a watch, or a file in it, the history has one warning. */
        public Builder watch(IdleWatch watch) {
            this.watch = Optional.of(watch).filter(given -> !given.files().isEmpty());
            return this;
        }

        /** Allows this many power cycles, for failed boots and hangs together; 3 by default. */
        public Builder maxPowerCycles(int cycles) {
            maxPowerCycles = Quantities.notNegative("power cycles", cycles);
            return this;
        }

        /** Runs the program again, at most this often, instead of advising it; 0 by default. */
        public Builder maxReruns(int reruns) {
            maxReruns = Quantities.notNegative("re-runs", reruns);
            return this;
        }

        /** Holds waiting jobs if the machine counts as broken. By default no job is touched. */
        public Builder whenBroken(QueueHold hold) {
            this.hold = Optional.of(hold);
            return this;
        }

        /** Adds a notifier. Without any, events are logged. */
        public Builder notifier(Notifier notifier) {
            notifiers.add(requireNonNull(notifier, "notifier"));
            return this;
        }

        /** Sets how long the finished job waits for any one notification; 10 seconds by default. */
        public Builder notifierTimeout(Duration timeout) {
            notifierTimeout = Quantities.positive("notifier timeout", timeout);
            return this;
        }

        /** Replaces the clock of the idle watch and the history. */
        public Builder clock(RecoveryClock clock) {
            this.clock = requireNonNull(clock, "clock");
            return this;
        }

        /** Hands over each entry of the history as it is made, on the controller's thread, instead of logging it. */
        public Builder onStep(Consumer<Verdict.Step> listener) {
            this.listener = requireNonNull(listener, "listener");
            return this;
        }

        Builder wording(Wording wording) {
            this.wording = wording;
            return this;
        }

        Wording wording() {
            return wording;
        }

        /** Returns the controller. Nothing runs yet. */
        public RecoveryController build() {
            return new RecoveryController(new RecoverySetup(
                    machine,
                    limits,
                    job.orElseGet(JobIdentity::current),
                    directory,
                    watch,
                    maxPowerCycles,
                    maxReruns,
                    hold,
                    notifiers.isEmpty() ? List.of(Notifier.logging()) : List.copyOf(notifiers),
                    notifierTimeout,
                    clock,
                    wording,
                    listener));
        }
    }
}
