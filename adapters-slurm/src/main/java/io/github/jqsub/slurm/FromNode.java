package io.github.jqsub.slurm;

import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.util.Optional;
import java.util.regex.Pattern;

/** Slurm takes commands from any node, and only a site's filter could refuse them. */
final class FromNode implements NodeCommands {
    private static final Pattern NEEDED = Pattern.compile("SLURM_(CONF|CONF_SERVER|CLUSTERS)|SBATCH_\\w+");

    @Override
    public Command submit(Transport transport, Submission submission) {
        return Sbatch.submitting(transport, submission, "");
    }

    @Override
    public Optional<String> jobIn(String line) {
        return Sbatch.id(line);
    }

    @Override
    public Command release(String job) {
        return Commands.on(Ids.cluster(job), "scontrol").withArguments("release", Ids.local(NativeId.of(job)));
    }

    @Override
    public boolean need(String variable) {
        return NEEDED.matcher(variable).matches();
    }
}
