package io.github.jqsub.sge;

import com.google.common.collect.Sets;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Grid Engine takes commands only from the hosts that an administrator has listed for that. */
final class FromNode implements NodeCommands {
    private static final Pattern NEEDED = Pattern.compile("SGE_(ROOT|CELL|CLUSTER_NAME|QMASTER_PORT|EXECD_PORT)");

    @Override
    public Command submit(Transport transport, Submission submission) {
        return Qsub.submitting(submission, "");
    }

    @Override
    public Optional<String> jobIn(String line) {
        return Qsub.idOfLine(line);
    }

    @Override
    public Command release(String job) {
        return Command.of("qrls", job);
    }

    @Override
    public boolean need(String variable) {
        return NEEDED.matcher(variable).matches();
    }

    @Override
    public Optional<String> obstacle(Transport transport) {
        Set<String> barred = Sets.difference(hosts(transport, "-sel"), hosts(transport, "-ss"));
        return barred.stream()
                .findFirst()
                .map(host -> "a node may only submit if it is a submit host, which " + host
                        + (barred.size() == 1 ? " is" : " and " + (barred.size() - 1) + " more are") + " not");
    }

    private static Set<String> hosts(Transport transport, String option) {
        return new TreeSet<>(transport
                .run(Command.of("qconf", option))
                .checkedStdout()
                .lines()
                .map(String::strip)
                .toList());
    }
}
