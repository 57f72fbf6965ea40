package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.qcdoc.support.Quantities;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Builds the job that {@code qbatch.pbs} was: {@link Qbatch} with its settings. Relative paths start at the job's
 * directory. The name, the queue, the output and the rest are set on the {@link JobSpec} that results.
 */
public final class QbatchJob {
    private final Map<String, String> variables = new LinkedHashMap<>();
    private Optional<String> user = Optional.empty();
    private Optional<ControllerJvm> jvm = Optional.empty();

    private QbatchJob() {}

    /** Returns a builder for a job that sources this script on this partition, and then tests the checksums. */
    public static QbatchJob on(String partition, Path script) {
        return new QbatchJob()
                .set("QMACHINE", partition)
                .set("QCSH_SCRIPT", script.toString())
                .maxPowerCycles(RecoveryController.DEFAULT_POWER_CYCLES)
                .idleTimes(Qbatch.MAX_IDLE_TIME, Qbatch.CHECK_IDLE_TIME)
                .checksum(true);
    }

    private QbatchJob set(String name, String value) {
        checkArgument(!value.isBlank(), "%s must not be empty", name);
        variables.put(name, value);
        return this;
    }

    /** Sets {@code QRB_FILE}, the file for {@code qset_reset_boot -R}. */
    public QbatchJob resetBootFile(Path file) {
        return set("QRB_FILE", file.toString());
    }

    /** Sets {@code TOPOLOGY}, the arguments of {@code qpartition_remap}, with blanks between. */
    public QbatchJob topology(String arguments) {
        return set("TOPOLOGY", arguments);
    }

    /** Sets {@code MAX_PCOUNT}; 3 by default. */
    public QbatchJob maxPowerCycles(int cycles) {
        return set("MAX_PCOUNT", Integer.toString(Quantities.notNegative("power cycles", cycles)));
    }

    /** Sets {@code MAX_RERUNS}, how often a bad verdict runs the script again; 0 by default. */
    public QbatchJob maxReruns(int reruns) {
        return set("MAX_RERUNS", Integer.toString(Quantities.notNegative("re-runs", reruns)));
    }

    /** Sets {@code IDLEFILE}, the file to watch. Without one, a hang goes unnoticed. */
    public QbatchJob idleFile(Path file) {
        return set("IDLEFILE", file.toString());
    }

    /** Sets {@code IDLEFILENAMES}, to which the script appends the names of later files to watch. */
    public QbatchJob idleFileNames(Path file) {
        return set("IDLEFILENAMES", file.toString());
    }

    /** Sets {@code MAX_IDLE_TIME} and {@code CHECK_IDLE_TIME}; 10000 and 300 seconds by default. */
    public QbatchJob idleTimes(Duration maxIdle, Duration interval) {
        return set("MAX_IDLE_TIME", Quantities.format(Quantities.notNegative("idle limit", maxIdle)))
                .set("CHECK_IDLE_TIME", Quantities.format(Quantities.positive("check interval", interval)));
    }

    /** Sets {@code CHECKSUM}; on by default. */
    public QbatchJob checksum(boolean on) {
        return set("CHECKSUM", on ? "1" : "0");
    }

    /** Sets {@code ERRORLIMITSFILE}, which replaces the partition's limits. */
    public QbatchJob errorLimits(Path file) {
        return set("ERRORLIMITSFILE", file.toString());
    }

    /** Sets {@code POWER_CYCLE_COMMAND}: a program, or text for {@code bash}. */
    public QbatchJob powerCycleCommand(String hook) {
        return set("POWER_CYCLE_COMMAND", hook);
    }

    /** Sets {@code ALLOCATION_CHECK_COMMAND}, which must exit with 0 for the job to start. */
    public QbatchJob allocationCheck(String hook) {
        return set("ALLOCATION_CHECK_COMMAND", hook);
    }

    /** Sets {@code QBATCH_USER_MAIL}, and has PBS mail there too when the job begins, ends or aborts. */
    public QbatchJob mail(String address) {
        user = Optional.of(Sendmail.checked(address));
        return set("QBATCH_USER_MAIL", address);
    }

    /** Sets {@code QBATCH_ADMIN_MAIL}, which hears of checksum errors. */
    public QbatchJob adminMail(String address) {
        return set("QBATCH_ADMIN_MAIL", Sendmail.checked(address));
    }

    /** Runs {@link Qbatch} in this JVM, instead of {@link ControllerJvm#current}. */
    public QbatchJob jvm(ControllerJvm jvm) {
        this.jvm = Optional.of(jvm);
        return this;
    }

    /** Returns the job, named {@code qbatch}. */
    public JobSpec build() {
        JobSpec spec = JobSpec.command(jvm.orElseGet(ControllerJvm::current).command(Qbatch.class, List.of()))
                .withName("qbatch")
                .withEnvironment(variables);
        return user.map(address -> spec.withMail(address, Mail.Event.values())).orElse(spec);
    }
}
