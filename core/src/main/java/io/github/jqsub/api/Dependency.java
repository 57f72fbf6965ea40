package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A job that another waits for. Exactly one of {@link #id} and {@link #spec} is present. A spec stands for that very
 * object in the same {@code submitAll}, not for an equal one.
 */
public final class Dependency {
    private final @Nullable JobId id;
    private final @Nullable JobSpec spec;
    private final boolean needsSuccess;

    Dependency(@Nullable JobId id, @Nullable JobSpec spec, boolean needsSuccess) {
        checkArgument(id != null || spec != null, "a dependency must not be null");
        this.id = id;
        this.spec = spec;
        this.needsSuccess = needsSuccess;
    }

    /** Returns the parent, if it was submitted earlier. */
    public Optional<JobId> id() {
        return Optional.ofNullable(id);
    }

    /** Returns the parent, if it is submitted in the same call. */
    public Optional<JobSpec> spec() {
        return Optional.ofNullable(spec);
    }

    /** Returns whether the parent must succeed; otherwise any end will do. */
    public boolean needsSuccess() {
        return needsSuccess;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Two equal specs are two jobs.
    public boolean equals(@Nullable Object other) {
        return other instanceof Dependency that
                && Objects.equals(id, that.id)
                && spec == that.spec
                && needsSuccess == that.needsSuccess;
    }

    @Override
    public int hashCode() {
        return Objects.hash(id, System.identityHashCode(spec), needsSuccess);
    }

    @Override
    public String toString() {
        return (needsSuccess ? "success of " : "end of ")
                + (spec == null ? id : spec.name().orElse("an unnamed job"));
    }
}
