package io.github.jqsub.spi;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.github.jqsub.api.Indices;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * One submit command's worth of jobs: a plain job or an array.
 *
 * @param request the first job; the others have the same directives
 * @param directives the adapter's directives for it, then the site's, then the caller's raw ones
 * @param name a name for people, of any characters and length, which the adapter must clean
 * @param indices those of an array: 1 to n, unless the {@linkplain Traits#withOwnIndices traits} allow others; empty for a plain job
 * @param throttle how many may run at once, if limited
 * @param held whether it starts out held
 * @param afterSuccess jobs that must succeed first. Waiting for any end is enough, as the wrapper checks too.
 * @param afterEnd jobs that must end first
 * @param tracking what the engine tracks it by; empty in a plan or a verification
 * @param taskDirectives each task's directives in order, where the {@linkplain Traits#withDirectivesPerTask traits} let them
 *     differ; empty if all have the first job's
 */
public record Submission(
        Request request,
        List<String> directives,
        String name,
        Optional<Indices> indices,
        OptionalInt throttle,
        boolean held,
        List<NativeId> afterSuccess,
        List<NativeId> afterEnd,
        Optional<Tracking> tracking,
        List<List<String>> taskDirectives) {
    private static final CharMatcher NOT_IN_LABEL = CharMatcher.inRange('a', 'z')
            .or(CharMatcher.inRange('A', 'Z'))
            .or(CharMatcher.anyOf("0123456789._+-"))
            .negate();

    /** Makes one whose tasks all have the same directives. */
    public Submission(
            Request request,
            List<String> directives,
            String name,
            Optional<Indices> indices,
            OptionalInt throttle,
            boolean held,
            List<NativeId> afterSuccess,
            List<NativeId> afterEnd,
            Optional<Tracking> tracking) {
        this(request, directives, name, indices, throttle, held, afterSuccess, afterEnd, tracking, List.of());
    }

    /**
     * What ties a submission to the spool.
     *
     * @param token 14 lower-case letters and digits, starting with a letter, for {@link SchedulerAdapter#find}
     * @param directory an existing directory in the spool, by an absolute path of any characters, in which the
     *     scheduler's own output and error go to the file that {@link Traits#logFile} names
     * @param hiddenVariables the variables that the submit command must not see, since a job must not inherit them
     *
     */
    public record Tracking(String token, String directory, Predicate<String> hiddenVariables) {}

    /** Returns whether this is a native array. */
    public boolean isArray() {
        return indices.isPresent();
    }

    /** Returns the indices for this many jobs: none for one, and otherwise 1 to n. */
    public static Optional<Indices> indicesFor(int size) {
        return size > 1 ? Optional.of(Indices.range(1, size, 1)) : Optional.empty();
    }

    /** Returns how many tasks it has; 1 for a plain job. */
    public int size() {
        return indices.map(Indices::size).orElse(1);
    }

    /** Returns an array's indices as {@code 1-9} or {@code 0-8:2}, and as {@code 1,4-6} if their steps are uneven. */
    public String range() {
        Indices all = indices.orElseThrow();
        int step = all.step().orElse(1);
        return step == 1 ? all.toString() : all.get(0) + "-" + all.get(all.size() - 1) + ":" + step;
    }

    /** Returns a script's name whole if its own scheduler takes names of this form, and otherwise the {@link #label(int)}. */
    public String label(int maxLength, Pattern taken) {
        return request.ownScript().isPresent() && taken.matcher(name).matches() ? name : label(maxLength);
    }

    /** Returns the name cut to a length, in ASCII letters, digits and {@code . _ + -}, starting with a letter. */
    public String label(int maxLength) {
        String label = NOT_IN_LABEL.replaceFrom(name, '_');
        return Ascii.truncate(
                !label.isEmpty() && Character.isLetter(label.charAt(0)) ? label : "j" + label, maxLength, "");
    }
}
