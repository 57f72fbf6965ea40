package io.github.jqsub.qcdoc;

import com.google.common.base.Joiner;
import io.github.jqsub.qcdoc.support.Quantities;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;

/** Something that people should hear about. A {@link Notifier} tells them. */
public sealed interface Event {
    /** The kinds of event: the eight notifications, in their order, and the report. */
    enum Kind {
        /** See {@link NotAllocated}. */
        NOT_ALLOCATED,
        /** See {@link ScriptMissing}. */
        SCRIPT_MISSING,
        /** See {@link BootFailed}. */
        BOOT_FAILED,
        /** See {@link Idle}. */
        IDLE,
        /** See {@link PowerCycling}. */
        POWER_CYCLING,
        /** See {@link MaximumReached}. */
        MAXIMUM_REACHED,
        /** See {@link JobsHeld}. */
        JOBS_HELD,
        /** See {@link ChecksumFailed}. */
        CHECKSUM_FAILED,
        /** See {@link HardwareReport}. */
        HARDWARE_REPORT
    }

    /** Returns the kind, which corresponds to the type. */
    Kind kind();

    /** Returns what happened, in one sentence. */
    String summary();

    /** Returns the evidence, such as a command's output; it may be empty. */
    default String details() {
        return "";
    }

    /** A reason not to start. */
    sealed interface Refusal extends Event {}

    /**
     * The machine is not there for this job to use.
     *
     * @param failure the check that says so
     */
    record NotAllocated(Failure failure) implements Refusal {
        @Override
        public Kind kind() {
            return Kind.NOT_ALLOCATED;
        }

        @Override
        public String summary() {
            return "The partition is not properly allocated: " + failure.summary();
        }

        @Override
        public String details() {
            return failure.output();
        }
    }

    /**
     * The user's script does not exist.
     *
     * @param script where it was looked for
     */
    record ScriptMissing(String script) implements Refusal {
        @Override
        public Kind kind() {
            return Kind.SCRIPT_MISSING;
        }

        @Override
        public String summary() {
            return "The user script does not exist: " + script;
        }
    }

    /**
     * An attempt to boot failed.
     *
     * @param failure the check that failed
     */
    record BootFailed(Failure failure) implements Event {
        @Override
        public Kind kind() {
            return Kind.BOOT_FAILED;
        }

        @Override
        public String summary() {
            return "The startup failed: " + failure.summary();
        }

        @Override
        public String details() {
            return failure.output();
        }
    }

    /**
     * The program looks hung, and is about to be killed.
     *
     * @param files the files that were watched
     * @param age for how long none of them changed
     */
    record Idle(List<Path> files, Duration age) implements Event {
        /** Copies the files. */
        public Idle {
            files = List.copyOf(files);
        }

        @Override
        public Kind kind() {
            return Kind.IDLE;
        }

        @Override
        public String summary() {
            return "The job looks idle: no change for " + Quantities.format(Duration.ofMillis(age.toMillis()))
                    + " s in " + Joiner.on(" or ").join(files);
        }
    }

    /**
     * The machine is about to be power-cycled, and the program to start again.
     *
     * @param number which power cycle this is, from 1
     * @param maximum how many the job may have
     * @param cause what made it necessary
     */
    record PowerCycling(int number, int maximum, String cause) implements Event {
        @Override
        public Kind kind() {
            return Kind.POWER_CYCLING;
        }

        @Override
        public String summary() {
            return "Restarting with power cycle " + number + " of " + maximum;
        }

        @Override
        public String details() {
            return cause;
        }
    }

    /**
     * Another power cycle is needed, and none is left.
     *
     * @param maximum how many the job has had
     * @param cause the last fault
     */
    record MaximumReached(int maximum, String cause) implements Event {
        @Override
        public Kind kind() {
            return Kind.MAXIMUM_REACHED;
        }

        @Override
        public String summary() {
            return "The maximum of " + maximum + " power cycles (MAX_PCOUNT) has been reached";
        }

        @Override
        public String details() {
            return cause;
        }
    }

    /**
     * The machine counts as broken, so the jobs that wait for it were put on hold.
     *
     * @param result which were held, and which could not be
     * @param cause the last fault, which may be the program's own
     */
    record JobsHeld(QueueHold.Result result, String cause) implements Event {
        @Override
        public Kind kind() {
            return Kind.JOBS_HELD;
        }

        @Override
        public String summary() {
            return "Errors persist, so queued jobs are put on hold: "
                    + result.held().size() + " held"
                    + (result.failures().isEmpty() ? "" : ", others could not be");
        }

        @Override
        public String details() {
            StringJoiner text = new StringJoiner("\n").add(cause);
            result.held().forEach(id -> text.add("Held: " + id));
            result.failures().forEach(failure -> text.add("Not held: " + failure));
            return text.add("A job stays held until its owner or an administrator releases it (qrls JOBID on PBS).")
                    .toString();
        }
    }

    /**
     * Data was corrupted on its way, so the job should be run again. Administrators hear of this too.
     *
     * @param failure the test, with its output
     */
    record ChecksumFailed(Failure failure) implements Event {
        @Override
        public Kind kind() {
            return Kind.CHECKSUM_FAILED;
        }

        @Override
        public String summary() {
            return "Checksum errors, so run the job again: " + failure.summary();
        }

        @Override
        public String details() {
            return failure.output();
        }
    }

    /**
     * The program ended by itself, and the counters were read.
     *
     * @param counters the counters
     * @param judgement how they compare with the limits
     */
    record HardwareReport(Counters counters, Judgement judgement) implements Event {
        @Override
        public Kind kind() {
            return Kind.HARDWARE_REPORT;
        }

        @Override
        public String summary() {
            return "Hardware report";
        }

        @Override
        public String details() {
            return (judgement + "\n\n" + counters.report()).strip();
        }
    }
}
