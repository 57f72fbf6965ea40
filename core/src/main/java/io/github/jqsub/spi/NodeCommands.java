package io.github.jqsub.spi;

import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.util.Optional;

/**
 * The commands with which a job on its node carries on for a driver that is gone: it submits its own next attempt, and releases the children
 * that wait for it on hold. The engine writes them into the job's script. If one fails there, a driver does the same later.
 */
public interface NodeCommands {
    /** Returns the command that {@link SchedulerAdapter#submit} runs, without its script. It must read that from its input. Runs no command. */
    Command submit(Transport transport, Submission submission);

    /** Returns the job's id if a line that this command printed has it. */
    Optional<String> jobIn(String line);

    /** Returns the command that releases a job or a whole array. */
    Command release(String job);

    /** Returns whether these commands need one of the driver's variables, besides those that any program does. It must hold no secret. */
    boolean need(String variable);

    /** Asks the scheduler whether its nodes may submit jobs, and returns why they may not. Only a plan asks. */
    default Optional<String> obstacle(Transport transport) {
        return Optional.empty();
    }
}
