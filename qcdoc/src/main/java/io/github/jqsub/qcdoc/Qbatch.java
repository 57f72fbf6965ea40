package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.github.jqsub.qcdoc.controller.PbsHold;
import io.github.jqsub.qcdoc.controller.Wording;
import io.github.jqsub.qcdoc.support.TextSettings;
import io.github.jqsub.transport.Transport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * Runs a user's script on a QCDOC partition from inside a PBS job, in place of {@code qstart.csh} and {@code
 * prerun.qcsh}. Its settings are environment variables, which {@link QbatchJob} sets and {@code docs/recovery.md} lists.
 */
public final class Qbatch {
    static final Duration MAX_IDLE_TIME = Duration.ofSeconds(10_000);
    static final Duration CHECK_IDLE_TIME = Duration.ofMinutes(5);

    private Qbatch() {}

    /** Runs the job, and exits with {@link Verdict#exitCode}: 0 only for a trusted success. */
    public static void main(String[] args) {
        JobMain.exit("qbatch", () -> {
            checkArgument(args.length == 0, "Qbatch takes no arguments: set QMACHINE, QCSH_SCRIPT and the others");
            return controller(
                    ControllerJvm.jobEnvironment(), Path.of("").toAbsolutePath(), ProcessBuilder.Redirect.INHERIT);
        });
    }

    static RecoveryController.Builder controller(
            Map<String, String> environment, Path directory, ProcessBuilder.Redirect output) {
        TextSettings settings = new TextSettings(environment);
        Transport transport = Transport.local(environment);
        RecoveryController.Builder builder = RecoveryController.builder(
                        new QcdocMachine(environment, directory, output, Counters::parse),
                        ErrorLimits.fromSettings(settings, directory))
                .job(JobIdentity.of(settings, "qbatch"))
                .diagnosticsIn(directory)
                .watch(new IdleWatch(
                        settings.text("IDLEFILE").map(Path::of).stream().toList(),
                        settings.text("IDLEFILENAMES").map(Path::of),
                        directory,
                        settings.seconds("MAX_IDLE_TIME").orElse(MAX_IDLE_TIME),
                        settings.positiveSeconds("CHECK_IDLE_TIME").orElse(CHECK_IDLE_TIME)))
                .whenBroken(new PbsHold(environment))
                .notifier(mail(settings, transport));
        settings.count("MAX_PCOUNT").ifPresent(builder::maxPowerCycles);
        settings.count("MAX_RERUNS").ifPresent(builder::maxReruns);
        return builder;
    }

    private static Sendmail mail(TextSettings settings, Transport transport) {
        String user = settings.text("QBATCH_USER_MAIL", "PBS_O_LOGNAME", "USER", "LOGNAME")
                .orElseGet(transport::user);
        Sendmail mail = Sendmail.to(addresses(user), transport, Wording.QCDOC)
                .withAdmins(addresses(settings.text("QBATCH_ADMIN_MAIL").orElse("root")));
        return settings.isOn("QBATCH_TELL_ADMINS") ? mail.tellingAdminsWhenBroken() : mail;
    }

    private static List<String> addresses(String text) {
        return Splitter.on(CharMatcher.whitespace().or(CharMatcher.is(',')))
                .omitEmptyStrings()
                .splitToList(text);
    }
}
