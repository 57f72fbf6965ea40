package io.github.jqsub.local;

import com.google.common.base.Joiner;
import io.github.jqsub.host.Log;
import io.github.jqsub.process.ProcessTree;
import io.github.jqsub.shell.ShellText;
import java.io.File;
import java.io.IOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A shell that takes over the limits of running tasks if this process dies, which it learns from the end of a pipe. One
 * serves all tasks of a queue, so a task costs two writes, and one without limits nothing.
 */
final class Deputy {
    private static final String SCRIPT = ShellText.read("deputy.bash");
    private static final Charset PATHS = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));

    private final ScheduledExecutorService timer;

    /** What the shell has been told, by the pid of each task. */
    private final Map<Long, String> tasks = new HashMap<>();

    private @Nullable Process shell;
    private long changes;

    Deputy(ScheduledExecutorService timer) {
        this.timer = timer;
    }

    synchronized void add(ProcessTree tree, Limits limits, File log) {
        if (limits.wallTime().isPresent() || limits.needWatching()) {
            String task = fields(List.of(
                    "start",
                    tree.pid(),
                    tree.variable(),
                    log,
                    limits.wallTime().map(Deputy::millis).orElse(0L),
                    limits.cpuTime().map(Deputy::millis).orElse(0L),
                    limits.kib().orElse(0L)));
            tasks.put(tree.pid(), task);
            tell(task);
        }
    }

    private static long millis(Duration time) {
        return Math.max(1, TimeUnit.MILLISECONDS.convert(time));
    }

    synchronized void remove(ProcessTree tree) {
        if (tasks.remove(tree.pid()) != null) {
            tell(fields(List.of("end", tree.pid())));
            if (tasks.isEmpty()) {
                long seen = changes;
                var unused = timer.schedule(() -> dismissIfIdleSince(seen), 1, TimeUnit.SECONDS);
            }
        }
    }

    private static String fields(List<?> values) {
        return Joiner.on('\0').join(values) + '\0';
    }

    private void tell(String news) {
        changes++;
        try {
            boolean isNew = shell == null || !shell.isAlive();
            Process listener = shell == null || isNew ? start() : shell;
            shell = listener;
            listener.getOutputStream().write((isNew ? String.join("", tasks.values()) : news).getBytes(PATHS));
            listener.getOutputStream().flush();
        } catch (IOException e) {
            shell = null;
            Log.warn(Deputy.class, "Local jobs will lose their limits if this program is killed: {}", e.toString());
        }
    }

    private static Process start() throws IOException {
        return new ProcessBuilder(
                        "bash",
                        "-pc",
                        SCRIPT,
                        "jqsub-deputy",
                        Breach.WALL_TIME.words,
                        Breach.CPU_TIME.words,
                        Breach.MEMORY.words)
                .directory(new File("/"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private synchronized void dismissIfIdleSince(long seen) {
        Process idle = shell;
        if (changes == seen && idle != null) {
            shell = null;
            try {
                idle.getOutputStream().close();
            } catch (IOException e) {
                idle.destroyForcibly();
            }
        }
    }
}
