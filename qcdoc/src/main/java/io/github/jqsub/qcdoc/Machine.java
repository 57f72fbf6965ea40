package io.github.jqsub.qcdoc;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * What a {@link RecoveryController} drives. One thread calls it, in the order of the methods here, and starts again
 * at {@link #connect} after a power cycle.
 *
 * <p>A method throws {@link MachineLostException} if the machine gives no answer. Cancelling interrupts the thread: a
 * method that waits then keeps the thread's flag, and throws any unchecked exception.
 */
public interface Machine {
    /** Returns why the job must not start at all, if there is a reason. */
    Optional<Event.Refusal> precheck(Diagnostics diagnostics);

    /** Opens a connection to the machine. */
    void connect(Diagnostics diagnostics);

    /** Makes one attempt to bring the machine up, and returns the check that failed, if one did. */
    Optional<Failure> boot(Diagnostics diagnostics);

    /**
     * Starts the user's program from its beginning.
     *
     * @return its exit code, as soon as it ends; the future fails if the machine is lost first
     */
    CompletableFuture<Integer> start(Diagnostics diagnostics);

    /** Stops a program that hangs, and collects what may explain the hang. */
    void kill(Diagnostics diagnostics);

    /** After a program that succeeded, tests that data arrived intact. A machine without such a test returns empty. */
    Optional<Failure> testChecksums(Diagnostics diagnostics);

    /** Makes the closing checks, and returns the errors that were counted while the results were made. */
    Counters readCounters(Diagnostics diagnostics);

    /** Gives the machine back after a program that ended by itself. */
    void detach(Diagnostics diagnostics);

    /** Ends every process that this object started. It is called in any state, also twice or when interrupted. */
    void disconnect();

    /** Power-cycles the machine, which is disconnected, and returns what failed, if anything did. */
    Optional<Failure> powerCycle(Diagnostics diagnostics);
}
