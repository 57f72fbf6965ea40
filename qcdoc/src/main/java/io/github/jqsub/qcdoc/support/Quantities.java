package io.github.jqsub.qcdoc.support;

import static com.google.common.base.Preconditions.checkArgument;

import java.math.BigDecimal;
import java.time.Duration;

/** Checks and writes the times and counts that users give. A bad one is refused by name. */
public final class Quantities {
    private Quantities() {}

    /** Writes a time in seconds, as {@link TextSettings#seconds} reads it. */
    public static String format(Duration time) {
        return BigDecimal.valueOf(time.toNanos(), 9).stripTrailingZeros().toPlainString();
    }

    public static Duration positive(String name, Duration time) {
        checkArgument(!time.isZero(), "%s must be more than 0", name);
        return notNegative(name, time);
    }

    public static Duration notNegative(String name, Duration time) {
        checkArgument(
                !time.isNegative() && time.toDays() <= 10_000, "%s must be from 0 to 10000 days, got %s", name, time);
        return time;
    }

    public static int notNegative(String name, int count) {
        checkArgument(count >= 0, "%s must be 0 or more, got %s", name, count);
        return count;
    }
}
