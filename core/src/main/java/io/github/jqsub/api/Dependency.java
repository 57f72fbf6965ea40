package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A job that another waits for, named by its {@link #id}, by its {@link #spec} or only by its {@link #key}. A spec stands for that very object
 * in the same {@code submitAll}, not for an equal one. If the call lacks that object, the spec stands for its key.
 */
public final class Dependency {
    /** A {@link JobId}, a {@link JobSpec} or a key. */
    private final Object parent;

    private final boolean needsSuccess;

    private Dependency(Object parent, boolean needsSuccess) {
        this.parent = parent;
        this.needsSuccess = needsSuccess;
    }

    static Dependency on(@Nullable Object parent, boolean needsSuccess) {
        checkArgument(parent != null, "a dependency must not be null");
        return new Dependency(
                parent instanceof String key ? Checks.nonEmpty("a parent's key", key) : parent, needsSuccess);
    }

    /** Returns the parent, if it was named by its id. */
    public Optional<JobId> id() {
        return parent instanceof JobId id ? Optional.of(id) : Optional.empty();
    }

    /** Returns the parent, if it was named by its spec. */
    public Optional<JobSpec> spec() {
        return parent instanceof JobSpec spec ? Optional.of(spec) : Optional.empty();
    }

    /** Returns the parent's key, if it was named by that or by a spec that has one. */
    public Optional<String> key() {
        return parent instanceof String key ? Optional.of(key) : spec().flatMap(JobSpec::key);
    }

    /** Returns whether the parent must succeed; otherwise any end will do. */
    public boolean needsSuccess() {
        return needsSuccess;
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Two equal specs are two jobs.
    public boolean equals(@Nullable Object other) {
        return other instanceof Dependency that
                && needsSuccess == that.needsSuccess
                && (parent instanceof JobSpec ? parent == that.parent : parent.equals(that.parent));
    }

    @Override
    public int hashCode() {
        return 2 * (parent instanceof JobSpec ? System.identityHashCode(parent) : parent.hashCode())
                + (needsSuccess ? 1 : 0);
    }

    @Override
    public String toString() {
        return (needsSuccess ? "success of " : "end of ")
                + (parent instanceof JobSpec spec ? spec.name().or(spec::key).orElse("an unnamed job") : parent);
    }
}
