package io.github.jqsub.engine;

import com.google.common.collect.Lists;
import com.google.common.io.ByteSource;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** Streams over jobs' output. */
final class Outputs {
    private static final Duration FOLLOW_PAUSE = Duration.ofMillis(200);

    private Outputs() {}

    /** Returns the jobs' streams one after another, with one open at a time. */
    static InputStream concat(List<Run> runs, Function<Run, InputStream> open) {
        if (runs.size() == 1) {
            return open.apply(runs.get(0));
        }
        try {
            return ByteSource.concat(Lists.<Run, ByteSource>transform(runs, run -> new ByteSource() {
                        @Override
                        public InputStream openStream() {
                            return open.apply(run);
                        }
                    }))
                    .openStream();
        } catch (IOException e) {
            throw new SchedulerException("Cannot open the output: " + e, e);
        }
    }

    /** Returns a stream, after running a check if there is nothing in it. */
    static InputStream unlessEmpty(InputStream stream, Runnable check) {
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

    static SchedulerException gone(Run run, String file) {
        return new SchedulerException(
                "The output of " + run.id() + " has been cleared or deleted: " + file + " is missing");
    }

    /** Returns a job's output as a stream that waits for more until the job has ended. */
    static InputStream follow(Run run) {
        return new InputStream() {
            private InputStream current = InputStream.nullInputStream();
            private long offset;
            private boolean complete;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] buffer, int from, int length) throws IOException {
                int count = current.read(buffer, from, length);
                while (count < 0 && !complete) {
                    current.close();
                    complete = run.await(FOLLOW_PAUSE).isPresent();
                    if (run.state() == JobState.RUNNING && !run.hasStarted()) {
                        run.engine.examiner.examine(List.of(run)); // The scheduler's word came ahead of the record.
                    }
                    // Until the job starts, a file of the caller's may hold an earlier job's output.
                    current = complete || run.hasStarted() ? run.open(false, offset) : InputStream.nullInputStream();
                    count = current.read(buffer, from, length);
                }
                offset += Math.max(0, count);
                return count;
            }

            @Override
            public void close() throws IOException {
                current.close();
            }
        };
    }
}
