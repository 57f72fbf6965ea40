package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/** The program of an executor's job. Its argument is the directory with the file {@code calls}. */
public final class CallMain {
    private CallMain() {}

    /** Runs this task's call and leaves the answer beside the calls, or works for a farm. Threads of the calls do not keep it alive. */
    public static void main(String[] arguments) {
        int code = 1;
        try (java.io.RandomAccessFile file = new java.io.RandomAccessFile(new File(arguments[0], "calls"), "r")) {
            code = arguments.length > 1
                    ? new CallWorker(Calls.open(file), Integer.parseInt(arguments[1])).work()
                    : runOne(Calls.open(file), arguments[0]);
        } catch (IOException | InterruptedException | RuntimeException | Error e) {
            Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
        } finally {
            System.exit(code);
        }
    }

    private static int runOne(Calls calls, String directory) {
        String index = System.getenv().getOrDefault("JQSUB_INDEX", "0");
        File file = new File(directory, index);
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public void run() {
                leave(Answer.NONE, file, false);
            }
        });
        Answer answer = calls.run(Integer.parseInt(index));
        leave(answer, file, true);
        return answer.isValue() ? 0 : 1;
    }

    private static synchronized void leave(Answer answer, File file, boolean replaces) {
        if (replaces || !file.exists()) {
            try (OutputStream out = new java.io.FileOutputStream(file)) {
                out.write(answer.text().concat("\n").getBytes(ISO_8859_1));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
