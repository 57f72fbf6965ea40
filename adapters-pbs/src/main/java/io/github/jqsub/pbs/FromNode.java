package io.github.jqsub.pbs;

import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.util.Optional;
import java.util.regex.Pattern;

/** A PBS server takes commands from its nodes if its settings allow that, or if it lists them among its hosts. */
final class FromNode implements NodeCommands {
    private static final Pattern NEEDED = Pattern.compile("PBS_(CONF_FILE|DEFAULT|SERVER|EXEC|HOME)");

    private final PbsAdapter adapter;

    FromNode(PbsAdapter adapter) {
        this.adapter = adapter;
    }

    @Override
    public Command submit(Transport transport, Submission submission) {
        return adapter.submitting(submission).hiding("PBS_DPREFIX"::equals);
    }

    @Override
    public Optional<String> jobIn(String line) {
        return PbsAdapter.jobIn(line);
    }

    @Override
    public Command release(String job) {
        return PbsAdapter.command(Action.RELEASE).withArguments(job);
    }

    @Override
    public boolean need(String variable) {
        return NEEDED.matcher(variable).matches();
    }

    @Override
    public Optional<String> obstacle(Transport transport) {
        String server = transport.run(Command.of("qstat", "-B", "-f")).checkedStdout();
        boolean isTorque = adapter instanceof Torque;
        String setting = isTorque ? "allow_node_submit" : "acl_host_moms_enable";
        return isOn(server, setting) || (!isTorque && !isOn(server, "acl_host_enable"))
                ? Optional.empty()
                : Optional.of("the server's " + setting
                        + " is off, so that a node may only submit if the server lists it by name");
    }

    private static boolean isOn(String server, String setting) {
        return Pattern.compile("(?im)^\\s*" + setting + " = true")
                .matcher(server)
                .find();
    }
}
