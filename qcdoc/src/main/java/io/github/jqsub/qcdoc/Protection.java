package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.qcdoc.support.Quantities;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Wraps a job in a {@link RecoveryController} on a {@link LinuxNode}. Immutable. Relative paths start at the job's
 * directory. Hooks are programs, or text for {@code bash}; they show on the controller's command line.
 */
public final class Protection {
    private final ImmutableList<String> options;
    private final Optional<ControllerJvm> jvm;

    private Protection(ImmutableList<String> options, Optional<ControllerJvm> jvm) {
        this.options = options;
        this.jvm = jvm;
    }

    /** Returns a protection that restarts a program whose output has not grown for longer than this. */
    public static Protection restartingWhenIdleFor(Duration maxIdle) {
        return new Protection(ImmutableList.of(), Optional.empty()).with(ProtectCommand.Option.MAX_IDLE, maxIdle);
    }

    private Protection with(ProtectCommand.Option option, Duration time) {
        return with(option, Quantities.format(Quantities.positive(option.toString(), time)));
    }

    private Protection with(ProtectCommand.Option option, String value) {
        checkArgument(!value.isBlank(), "%s must not be empty", option);
        return new Protection(
                ImmutableList.<String>builder()
                        .addAll(options)
                        .add(option.toString(), value)
                        .build(),
                jvm);
    }

    /** Returns a copy that watches one more file, and not the output. In an array, {@code {index}} stands for the task's. */
    public Protection watching(Path file) {
        return with(ProtectCommand.Option.WATCH, file.toString());
    }

    /** Returns a copy that switches to the file whose name the program last appended to this one. */
    public Protection switchedBy(Path namesFile) {
        return with(ProtectCommand.Option.NAMES, namesFile.toString());
    }

    /** Returns a copy that checks this often. The default is that of {@link IdleWatch#of}. */
    public Protection checkingEvery(Duration interval) {
        return with(ProtectCommand.Option.CHECK_EVERY, interval);
    }

    /** Returns a copy that restarts at most this often, for hangs and failed health commands together; 3 by default. */
    public Protection withMaxRestarts(int restarts) {
        return with(ProtectCommand.Option.MAX_RESTARTS, Integer.toString(Quantities.notNegative("restarts", restarts)));
    }

    /** Returns a copy with one more command that must exit with 0 before each start. */
    public Protection withHealthCommand(String hook) {
        return with(ProtectCommand.Option.HEALTH, hook);
    }

    /** Returns a copy that runs this command before each restart. */
    public Protection withResetCommand(String hook) {
        return with(ProtectCommand.Option.RESET, hook);
    }

    /** Returns a copy that runs this command after a success, and advises a re-run if it fails. */
    public Protection withIntegrityTest(String hook) {
        return with(ProtectCommand.Option.INTEGRITY_TEST, hook);
    }

    /** Returns a copy that judges by this file of limits, instead of {@link LinuxNode#DEFAULT_LIMITS}. */
    public Protection withLimits(Path file) {
        return with(ProtectCommand.Option.LIMITS, file.toString());
    }

    /** Returns a copy that reads the counters from here instead of {@code /sys}. */
    public Protection withSysfs(Path root) {
        return with(ProtectCommand.Option.SYSFS, root.toString());
    }

    /** Returns a copy that mails every event to one more address, through the node's {@code sendmail}. */
    public Protection mailing(String address) {
        return with(ProtectCommand.Option.MAIL, Sendmail.checked(address));
    }

    /** Returns a copy whose controller runs in this JVM, instead of {@link ControllerJvm#current}. */
    public Protection withJvm(ControllerJvm jvm) {
        return new Protection(options, Optional.of(jvm));
    }

    /**
     * Returns the same job under this protection. It exits with {@link Verdict#exitCode}, and its error output gains
     * the history and the verdict. An MPI job has one controller, around its launcher.
     */
    public JobSpec wrap(JobSpec spec) {
        List<String> arguments =
                ImmutableList.<String>builder().addAll(options).add("--").build();
        return spec.withSupervisor(jvm.orElseGet(ControllerJvm::current).command(Protection.class, arguments));
    }

    /**
     * Protects a command in a job script of your own: {@code --max-idle SECONDS [OPTION VALUE]... -- COMMAND...}.
     * It exits with {@link Verdict#exitCode}.
     */
    public static void main(String[] args) {
        JobMain.exit("jqsub", () -> new ProtectCommand(List.of(args), ControllerJvm.jobEnvironment()).controller());
    }
}
