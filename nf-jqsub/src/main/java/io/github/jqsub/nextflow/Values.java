package io.github.jqsub.nextflow;

import com.google.common.math.LongMath;
import io.github.jqsub.api.Memory;
import java.math.RoundingMode;
import java.util.Optional;
import nextflow.util.MemoryUnit;
import org.jspecify.annotations.Nullable;

/** Turns Nextflow's values into jqsub's. */
final class Values {
    private Values() {}

    /** Returns a value as text; empty if it is null or blank, which is how configurations leave a setting out. */
    static Optional<String> text(@Nullable Object value) {
        return Optional.ofNullable(value).map(it -> it.toString().strip()).filter(text -> !text.isEmpty());
    }

    /** Returns an amount in whole MiB, rounded up. */
    static Memory memory(MemoryUnit amount) {
        return Memory.mib(LongMath.divide(amount.toBytes(), 1 << 20, RoundingMode.CEILING));
    }
}
