package io.github.jqsub.view;

import com.google.common.base.Ascii;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Pattern;

/** Wording that the views share. */
final class Words {
    private static final Pattern COLOUR_CODE = Pattern.compile("\\e\\[[0-9;]*+[mK]");
    private static final Pattern UNPRINTABLE =
            Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}\\x{FFFE}\\x{FFFF}]");

    private Words() {}

    /** Returns a user's text as one line that steers no terminal, with its middle cut if it is over the width. */
    static String line(String text, int width) {
        String plain = UNPRINTABLE
                .matcher(COLOUR_CODE.matcher(text).replaceAll(""))
                .replaceAll(" ")
                .strip();
        if (plain.codePointCount(0, plain.length()) <= width) {
            return plain;
        }
        int tail = (width - 3) / 2;
        return plain.substring(0, plain.offsetByCodePoints(0, width - 3 - tail)) + "..."
                + plain.substring(plain.offsetByCodePoints(plain.length(), -tail));
    }

    /** Returns the name with the array index, or else the id, in at most this many characters. */
    static String label(Job job, int width) {
        String index = job.arrayIndex().isPresent() ? "[" + job.arrayIndex().getAsInt() + "]" : "";
        String name = job.spec()
                .flatMap(JobSpec::name)
                .or(() -> job.result().flatMap(JobResult::name))
                .orElseGet(job.id()::toString);
        return line(name, width - index.length()) + index;
    }

    static String number(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    static String jobs(long count) {
        return number(count) + (count == 1 ? " job" : " jobs");
    }

    static String of(Outcome outcome) {
        return Ascii.toLowerCase(outcome.name()).replace('_', ' ');
    }

    /** Returns a time in its two largest units, such as {@code 3 h 20 min}. */
    static String of(Duration time) {
        if (time.toDays() > 0) {
            return pair(time.toDays() + " d", time.toHoursPart(), "h");
        }
        if (time.toHours() > 0) {
            return pair(time.toHours() + " h", time.toMinutesPart(), "min");
        }
        if (time.toMinutes() > 0) {
            return pair(time.toMinutes() + " min", time.toSecondsPart(), "s");
        }
        int tenths = time.toMillisPart() / 100;
        if (time.toSeconds() > 0 || time.isZero()) {
            return time.toSeconds() + (time.toSeconds() < 10 && tenths > 0 ? "." + tenths : "") + " s";
        }
        return time.toMillis() + " ms";
    }

    private static String pair(String large, int small, String unit) {
        return small == 0 ? large : large + " " + small + " " + unit;
    }
}
