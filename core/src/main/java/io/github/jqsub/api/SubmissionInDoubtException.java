package io.github.jqsub.api;

import com.google.common.collect.ImmutableList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * It is unknown whether jobs reached the scheduler. Submitting them afresh could run them twice. Instead, pass {@link
 * #ids} to {@link Scheduler#attachAll} later, or submit the same keys again.
 */
public class SubmissionInDoubtException extends SchedulerException {
    private static final long serialVersionUID = 1;

    /** The jobs in doubt. */
    private final ImmutableList<JobId> ids;

    /** Makes one for these jobs. */
    public SubmissionInDoubtException(String message, List<JobId> ids, @Nullable Throwable cause) {
        super(message, cause);
        this.ids = ImmutableList.copyOf(ids);
    }

    /** Returns the jobs in doubt. */
    public List<JobId> ids() {
        return ids;
    }
}
