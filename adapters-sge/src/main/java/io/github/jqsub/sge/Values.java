package io.github.jqsub.sge;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Memory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Grid Engine's spellings of sizes, times and lists. What cannot be read is empty, as are zero and {@code INFINITY}. */
final class Values {
    private static final CharMatcher NOT_DIGIT = CharMatcher.inRange('0', '9').negate();
    static final Splitter WORDS =
            Splitter.on(CharMatcher.whitespace().or(CharMatcher.is(','))).omitEmptyStrings();

    private static final String NUMBER = "(\\d{1,15}(?:\\.\\d{0,15})?)";
    private static final Pattern SIZE = Pattern.compile(NUMBER + "([kKmMgGtT]?)B?");
    private static final Pattern TIME = Pattern.compile("(?:(\\d{0,9}):(\\d{0,9}):)?" + NUMBER + "?s?");
    private static final double MIB = 1 << 20;

    private Values() {}

    static String write(Memory memory) {
        long mib = memory.toMib();
        return mib % 1024 == 0 ? mib / 1024 + "G" : mib + "M";
    }

    /** A unit in lower case counts in thousands. */
    static Optional<Memory> memory(String text) {
        Matcher size = SIZE.matcher(text);
        if (!size.matches()) {
            return Optional.empty();
        }
        String unit = size.group(2);
        int power = unit.isEmpty() ? 0 : "kmgt".indexOf(Ascii.toLowerCase(unit)) + 1;
        double mib = Double.parseDouble(size.group(1)) * Math.pow("kmgt".contains(unit) ? 1000 : 1024, power) / MIB;
        return mib > 0 && mib <= MIB * MIB ? Optional.of(Memory.mib((long) Math.ceil(mib))) : Optional.empty();
    }

    static Optional<Duration> time(String text) {
        Matcher time = TIME.matcher(text);
        if (!time.matches()) {
            return Optional.empty();
        }
        double seconds = 0;
        for (int field = 1; field <= 3; field++) {
            seconds = seconds * 60
                    + (Strings.isNullOrEmpty(time.group(field)) ? 0 : Double.parseDouble(time.group(field)));
        }
        return seconds > 0 ? Optional.of(Duration.ofMillis(Math.round(seconds * 1000))) : Optional.empty();
    }

    /** Reads the leading digits, as of {@code 137 (Killed)}; 0 if there are none. */
    static int count(String text) {
        int end = NOT_DIGIT.indexIn(text);
        return requireNonNullElse(Ints.tryParse(end < 0 ? text : text.substring(0, end)), 0);
    }

    /** Returns the values of the {@code name=value} items among the words. */
    static Map<String, String> assignments(String text) {
        Map<String, String> values = new LinkedHashMap<>();
        for (String word : WORDS.split(text)) {
            int equals = word.indexOf('=');
            if (equals > 0) {
                values.put(word.substring(0, equals), word.substring(equals + 1));
            }
        }
        return values;
    }
}
