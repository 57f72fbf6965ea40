package io.github.jqsub;

import com.google.common.reflect.Reflection;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A test with local schedulers on one directory, whose spool it may damage. */
@Timeout(60)
abstract class InSpool {
    /** Leaves a line in the file {@code marks} for each of its runs. */
    static final JobSpec MARK = JobSpec.shell("echo x >>marks; echo out").withKey("k");

    @TempDir
    Path directory;

    Schedulers.Builder builder() {
        return Schedulers.localBuilder(4).withDirectory(directory);
    }

    Scheduler connect() {
        return builder().connect();
    }

    /** Runs jobs to their ends in a connection of their own. */
    List<JobResult> run(JobSpec... specs) {
        try (Scheduler scheduler = connect()) {
            return scheduler.submitAll(List.of(specs)).await();
        }
    }

    String shell(String text) {
        return Transport.local()
                .run(Command.of("sh", "-ec", text).in(directory.toString()))
                .checkedStdout()
                .strip();
    }

    int marks() {
        return Integer.parseInt(shell("touch marks; wc -l <marks"));
    }

    /** Returns a transport that tells of each call on its files, by the method's name and its first argument, once it is done. */
    static Transport watched(BiConsumer<String, String> after) {
        Transport real = Transport.local();
        ClusterFiles files = Reflection.newProxy(ClusterFiles.class, (proxy, method, arguments) -> {
            Object answer;
            try {
                answer = method.invoke(real.files(), arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
            after.accept(method.getName(), String.valueOf(arguments[0]));
            return answer;
        });
        return Reflection.newProxy(
                Transport.class,
                (proxy, method, arguments) ->
                        method.getName().equals("files") ? files : method.invoke(real, arguments));
    }

    static void until(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            try {
                Thread.sleep(20);
            } catch (InterruptedException e) {
                throw new AssertionError("gave up waiting", e);
            }
        }
    }
}
