package io.github.jqsub.qcdoc;

/** A machine cannot be asked any more: its shell died, or a command ran out of time or could not be run. */
public final class MachineLostException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Makes one with a message that names the cause. */
    public MachineLostException(String message) {
        super(message);
    }
}
