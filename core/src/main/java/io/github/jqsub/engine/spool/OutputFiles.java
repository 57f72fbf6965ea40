package io.github.jqsub.engine.spool;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;

/** Tells output that is empty from output that has been deleted. */
public final class OutputFiles {
    private OutputFiles() {}

    /** Returns a stream, after running a check if there is nothing in it. */
    public static InputStream unlessEmpty(InputStream stream, Runnable check) {
        PushbackInputStream in = new PushbackInputStream(stream);
        try {
            int first = in.read();
            if (first >= 0) {
                in.unread(first);
                return in;
            }
            in.close();
        } catch (IOException e) {
            throw new SchedulerException("Cannot read the output: " + e, e);
        }
        check.run();
        return InputStream.nullInputStream();
    }

    public static SchedulerException gone(JobId job, String file) {
        return new SchedulerException("The output of " + job + " has been cleared or deleted: " + file + " is missing");
    }
}
