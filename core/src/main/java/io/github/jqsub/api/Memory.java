package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.math.LongMath;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A positive amount of memory, in whole mebibytes. Fractions round up, so a request never shrinks. */
public final class Memory implements Comparable<Memory>, Serializable {
    private static final long serialVersionUID = 1;
    private static final long MAX_MIB = 1L << 40;
    private static final Pattern SYNTAX = Pattern.compile(
            "(\\d{1,20}(?:\\.\\d{0,20})?|\\.\\d{1,20})\\s*(?:([kmgtp])(?:i?b)?|b)", Pattern.CASE_INSENSITIVE);

    /** The amount. */
    private final long mib;

    private Memory(long mib) {
        checkArgument(mib > 0 && mib <= MAX_MIB, "memory must be from 1 MiB to 1 EiB, got %s MiB", mib);
        this.mib = mib;
    }

    /** Returns that many mebibytes. */
    public static Memory mib(long mib) {
        return new Memory(mib);
    }

    /** Returns that many gibibytes. */
    public static Memory gib(long gib) {
        checkArgument(gib > 0 && gib <= MAX_MIB / 1024, "memory must be from 1 MiB to 1 EiB, got %s GiB", gib);
        return new Memory(gib * 1024);
    }

    /**
     * Reads an amount such as {@code 512M}, {@code 1.5 GiB} or {@code 2gb}. Units are powers of 1024 in any letter
     * case. A bare number is refused, because schedulers disagree on what it means.
     */
    public static Memory parse(String text) {
        Matcher parts = SYNTAX.matcher(text.strip());
        if (!parts.matches()) {
            throw Checks.bad("memory", "must be a number with a unit, such as 512M or 1.5G", text);
        }
        int power = parts.group(2) == null ? 0 : "kmgtp".indexOf(Ascii.toLowerCase(parts.group(2))) + 1;
        BigDecimal mib = new BigDecimal(parts.group(1))
                .multiply(BigDecimal.valueOf(1L << (10 * power)))
                .divide(BigDecimal.valueOf(1 << 20), 0, RoundingMode.CEILING);
        if (mib.signum() == 0 || mib.compareTo(BigDecimal.valueOf(MAX_MIB)) > 0) {
            throw Checks.bad("memory", "must be above zero and at most 1 EiB", text);
        }
        return new Memory(mib.longValueExact());
    }

    /** Returns the amount in mebibytes. */
    public long toMib() {
        return mib;
    }

    /** Returns this amount multiplied by {@code count}. */
    public Memory times(long count) {
        return new Memory(LongMath.saturatedMultiply(mib, count));
    }

    /** Returns one of {@code parts} equal shares, rounded up. */
    public Memory dividedBy(long parts) {
        return new Memory(LongMath.divide(mib, parts, RoundingMode.CEILING));
    }

    @Override
    public int compareTo(Memory other) {
        return Long.compare(mib, other.mib);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Memory that && mib == that.mib;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(mib);
    }

    /** Returns whole GiB where that is exact, otherwise MiB, in a form that {@link #parse} reads. */
    @Override
    public String toString() {
        return mib % 1024 == 0 ? mib / 1024 + " GiB" : mib + " MiB";
    }
}
