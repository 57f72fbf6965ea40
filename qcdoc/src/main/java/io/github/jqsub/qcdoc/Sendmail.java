package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.collect.ImmutableList.toImmutableList;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.qcdoc.controller.Wording;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Mails events through {@code sendmail}, found on the path or in {@code /usr/sbin}. Immutable. Headers hold only
 * printable ASCII and checked addresses, so nothing that a job is called or prints can add one.
 */
public final class Sendmail implements Notifier {
    private static final CharMatcher UNPRINTABLE = CharMatcher.inRange(' ', '~').negate();
    private static final CharMatcher CONTROL = CharMatcher.javaIsoControl().and(CharMatcher.isNot('\t'));

    /** Mail allows 998 bytes in a line, and a {@code char} takes at most three. */
    private static final Pattern LINE_PART = Pattern.compile("(?s).{1,240}");

    private final Transport transport;
    private final Wording wording;
    private final ImmutableList<String> users;
    private final ImmutableList<String> admins;
    private final ImmutableSet<Event.Kind> forAdmins;

    private Sendmail(
            Transport transport, Wording wording, List<String> users, List<String> admins, Set<Event.Kind> forAdmins) {
        this.transport = transport;
        this.wording = wording;
        this.users = checked(users);
        this.admins = checked(admins);
        this.forAdmins = Sets.immutableEnumSet(forAdmins);
    }

    private static ImmutableList<String> checked(List<String> addresses) {
        return addresses.stream().map(Sendmail::checked).collect(toImmutableList());
    }

    static String checked(String address) {
        return new Mail(address, Set.of(Mail.Event.END)).address();
    }

    /** Returns a notifier that mails every event to these plain addresses or local names. */
    public static Sendmail to(String user, String... others) {
        return to(Lists.asList(user, others), Transport.local(), Wording.QCDOC);
    }

    static Sendmail to(List<String> users, Transport transport, Wording wording) {
        checkArgument(!users.isEmpty(), "mail needs an address");
        return new Sendmail(transport, wording, users, List.of(), Set.of(Event.Kind.CHECKSUM_FAILED));
    }

    /** Returns a copy that also mails checksum errors to these administrators. */
    public Sendmail withAdmins(List<String> addresses) {
        return new Sendmail(transport, wording, users, addresses, forAdmins);
    }

    /** Returns a copy that also tells the administrators when the machine counts as broken. */
    public Sendmail tellingAdminsWhenBroken() {
        return new Sendmail(
                transport,
                wording,
                users,
                admins,
                Sets.union(forAdmins, Set.of(Event.Kind.MAXIMUM_REACHED, Event.Kind.JOBS_HELD)));
    }

    @Override
    public void send(JobIdentity job, Event event) {
        List<String> recipients = Stream.concat(
                        users.stream(), forAdmins.contains(event.kind()) ? admins.stream() : Stream.empty())
                .distinct()
                .toList();
        String program =
                !transport.has("sendmail") && transport.has("/usr/sbin/sendmail") ? "/usr/sbin/sendmail" : "sendmail";
        CommandResult result = transport.run(Command.of(program, "-oi")
                .withArguments(recipients)
                .withInput(message(recipients, job, event, wording)));
        if (!result.succeeded()) {
            throw result.failure(SchedulerException::new);
        }
    }

    static String message(List<String> recipients, JobIdentity job, Event event, Wording wording) {
        String subject = UNPRINTABLE.replaceFrom("Job " + job + ": " + wording.summary(event), '?');
        StringBuilder message = new StringBuilder()
                .append("To: " + String.join(", ", recipients) + "\n")
                .append("Subject: " + Ascii.truncate(subject, 400, "...").replace("=?", "= ?") + "\n")
                .append("X-Jqsub-Event: " + event.kind() + "\n")
                .append("Auto-Submitted: auto-generated\n")
                .append("MIME-Version: 1.0\n")
                .append("Content-Type: text/plain; charset=UTF-8\n")
                .append("Content-Transfer-Encoding: 8bit\n\n");
        // Indented, no line of the body can pass for a header, a mailbox's "From " or the end of the input.
        (wording.summary(event) + "\n\n" + event.details())
                .strip()
                .lines()
                .forEach(line -> message.append(LINE_PART
                                .matcher(CONTROL.replaceFrom(line, '?'))
                                .results()
                                .map(part -> "  " + part.group())
                                .collect(Collectors.joining("\n")))
                        .append('\n'));
        return message.toString();
    }
}
