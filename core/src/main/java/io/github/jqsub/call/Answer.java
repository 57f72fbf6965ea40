package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.jqsub.api.SchedulerException;
import java.io.IOException;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a call gave, as one line: {@code V} and the value, or {@code E}, the exception and its printed stack trace.
 *
 * @param text the line
 */
public record Answer(String text) {
    /** What a JVM leaves that exits during its call, so that nobody waits for more. */
    public static final Answer NONE = new Answer("");

    static Answer value(@Nullable Object value) throws IOException {
        return new Answer("V".concat(Serial.write(value)));
    }

    static Answer thrown(Throwable thrown) {
        String serialized;
        try {
            serialized = Serial.write(thrown);
        } catch (IOException | RuntimeException e) {
            serialized = "";
        }
        java.io.StringWriter trace = new java.io.StringWriter();
        thrown.printStackTrace(new java.io.PrintWriter(trace));
        return new Answer("E" + serialized + ","
                + Base64.getEncoder().encodeToString(trace.toString().getBytes(UTF_8)));
    }

    /** Returns whether this is {@link #NONE}. */
    public boolean isNone() {
        return text.isEmpty();
    }

    /** Returns whether the call returned. */
    public boolean isValue() {
        return text.startsWith("V");
    }

    /** Completes a future as the call ended. */
    @SuppressWarnings({"unchecked", "NullAway"}) // The call was a Callable<T>, and may return null.
    public <T> void complete(CompletableFuture<T> future, @Nullable ClassLoader loader) {
        try {
            if (isValue()) {
                future.complete((T) Serial.read(text.substring(1), loader));
            } else {
                future.completeExceptionally((Throwable) Serial.read(text.substring(1, text.indexOf(',')), loader));
            }
        } catch (IOException | ClassNotFoundException | RuntimeException | Error e) {
            future.completeExceptionally(
                    isValue()
                            ? new SchedulerException("Cannot read the call's value: " + e, e)
                            : new SchedulerException("The call threw "
                                    + new String(
                                            Base64.getDecoder().decode(text.substring(text.indexOf(',') + 1)), UTF_8)));
        }
    }
}
