package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.io.Serializable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job's lasting identity. For a job of jqsub's it is a token and an index, which stay the same across retries and
 * are never reused. For anyone else's job it is the scheduler's own id. {@link #toString} can be saved and {@link
 * #parse}d.
 */
public final class JobId implements Serializable {
    private static final long serialVersionUID = 1;
    private static final Pattern TOKEN = Pattern.compile("jq[a-z2-7]{12}");
    private static final Pattern OWN = Pattern.compile("(" + TOKEN + ")-(\\d{1,9})");
    private static final Pattern NATIVE = Pattern.compile("(?=.*\\d)[A-Za-z0-9][\\w.@;+\\[\\]-]{0,255}");

    /** The token, or the whole of a native id. */
    private final String token;

    /** The index, or -1 for a native id. */
    private final int index;

    private JobId(String token, int index) {
        this.token = token;
        this.index = index;
    }

    /** Reads what {@link #toString} wrote, or a native id such as {@code 4711_3} or {@code 12.server}. */
    public static JobId parse(String text) {
        String id = text.strip();
        Matcher own = OWN.matcher(id);
        if (own.matches()) {
            return new JobId(own.group(1), Integer.parseInt(own.group(2)));
        }
        return new JobId(Checks.matching("job id", id, NATIVE, "must be one of jqsub's or a scheduler's"), -1);
    }

    /** Returns the id with the same token and another index. */
    public JobId withIndex(int index) {
        checkArgument(!isNative() && index >= 0, "%s has no sibling with index %s", this, index);
        return new JobId(token, index);
    }

    /** Returns whether this is a scheduler's id rather than one of jqsub's. */
    public boolean isNative() {
        return index < 0;
    }

    /** Returns the token that all jobs of one call share; for a native id, the whole id. */
    public String token() {
        return token;
    }

    /** Returns the job's place among those of its token; -1 for a native id. */
    public int index() {
        return index;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JobId that && index == that.index && token.equals(that.token);
    }

    @Override
    public int hashCode() {
        return 31 * token.hashCode() + index;
    }

    @Override
    public String toString() {
        return isNative() ? token : token + "-" + index;
    }
}
