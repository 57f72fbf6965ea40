package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.JobExecutor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * A file of calls that can be read one at a time. It starts with the offsets of its parts, in ten digits each. The first
 * part is {@code SHAPE:FUNCTION}, and the others are the function's arguments; without a function they are callables.
 * With a {@link LambdaShape}, what the function or each callable captured stands for it.
 */
public final class Calls {
    /** The most characters in one file. */
    private static final int MAX_LENGTH = 1 << 30;

    private static final int DIGITS = 10;
    private static final int PAGE = 1 << 14;
    private static final int KEPT_PAGES = 64;

    private final Source source;
    private final @Nullable ClassLoader loader;
    private volatile @Nullable LambdaShape shape;
    private volatile @Nullable String function;

    /** Gives a stretch of the file. */
    public interface Source {
        /** Returns the characters from one offset up to another. */
        String read(int from, int to) throws IOException;
    }

    /** Opens a file whose classes this loader has. */
    public Calls(Source source, @Nullable ClassLoader loader) {
        this.source = source;
        this.loader = loader;
    }

    /** Opens a file. Small calls are read a page at a time, of offsets and of parts. */
    static Calls open(java.io.RandomAccessFile file) {
        Source source = new Source() {
            private final Map<Integer, String> pages = new HashMap<>();

            @Override
            public synchronized String read(int from, int to) throws IOException {
                int start = from - from % PAGE;
                if (to > start + PAGE) {
                    return stretch(from, to);
                }
                String page = pages.get(start);
                if (page == null) {
                    if (pages.size() == KEPT_PAGES) {
                        pages.clear();
                    }
                    page = stretch(start, (int) Math.min(start + PAGE, file.length()));
                    pages.put(start, page);
                }
                return page.substring(from - start, to - start);
            }

            private String stretch(int from, int to) throws IOException {
                byte[] bytes = new byte[to - from];
                file.seek(from);
                file.readFully(bytes);
                return new String(bytes, ISO_8859_1);
            }
        };
        return new Calls(source, ClassLoader.getSystemClassLoader());
    }

    /**
     * Returns the text of a file.
     *
     * @throws IllegalArgumentException if a part cannot be serialized, or all are too large
     */
    public static String write(@Nullable Object function, List<?> items) {
        List<@Nullable Object> captured = new ArrayList<>();
        Optional<String> shape = LambdaShape.split(function == null ? items : List.of(function), captured);
        List<?> parts = function == null && shape.isPresent() ? captured : items;
        String head =
                function == null ? "" : serialize(shape.isPresent() ? captured.get(0) : function, "The function", -1);
        String noun = function == null ? "The callable" : "The argument";
        StringBuilder text = new StringBuilder("0".repeat((parts.size() + 2) * DIGITS));
        for (int part = 0; part <= parts.size(); part++) {
            setOffset(text, part);
            text.append(part == 0 ? shape.orElse("") + ":" + head : serialize(parts.get(part - 1), noun, part - 1));
            if (text.length() > MAX_LENGTH) {
                throw new IllegalArgumentException(
                        "The calls take over 768 MiB when serialized: pass large data in files");
            }
        }
        setOffset(text, parts.size() + 1);
        return text.toString();
    }

    private static String serialize(@Nullable Object value, String noun, int position) {
        try {
            return Serial.write(value);
        } catch (IOException e) {
            String hint =
                    e.toString().contains("$$Lambda") ? ". Declare the lambda as a JobExecutor.Call or Mapping." : "";
            throw new IllegalArgumentException(
                    noun + (position < 0 ? "" : " at position " + position) + " cannot be serialized: " + e + hint, e);
        }
    }

    private static void setOffset(StringBuilder text, int part) {
        for (int at = (part + 1) * DIGITS - 1, rest = text.length(); rest > 0; at--, rest /= 10) {
            text.setCharAt(at, (char) ('0' + rest % 10));
        }
    }

    private String part(int part) throws IOException {
        String offsets = source.read(part * DIGITS, (part + 2) * DIGITS);
        return source.read(Integer.parseInt(offsets, 0, DIGITS, 10), Integer.parseInt(offsets, DIGITS, 2 * DIGITS, 10));
    }

    private String readHead() throws IOException, ReflectiveOperationException {
        String head = part(0);
        int colon = head.indexOf(':');
        shape = colon == 0 ? null : new LambdaShape(head.substring(0, colon), loader);
        function = head.substring(colon + 1);
        return function;
    }

    private Object code(@Nullable Object stored) throws ReflectiveOperationException {
        return shape == null ? requireNonNull(stored) : shape.with(stored);
    }

    /** Runs a call, counted from 0, on its own copy of the function. Only running out of memory is not an answer. */
    @SuppressWarnings({"unchecked", "NullAway"}) // The function was given with these arguments, which may be null.
    public Answer run(int index) {
        try {
            String known = function;
            String text = known == null ? readHead() : known;
            Object item = Serial.read(part(index + 1), loader);
            return Answer.value(
                    text.isEmpty()
                            ? ((Callable<?>) code(item)).call()
                            : ((JobExecutor.Mapping<Object, ?>) code(Serial.read(text, loader))).apply(item));
        } catch (OutOfMemoryError e) {
            throw e;
        } catch (Throwable e) {
            return Answer.thrown(e);
        } finally {
            Thread.interrupted(); // The thread is only lent to the call.
        }
    }
}
