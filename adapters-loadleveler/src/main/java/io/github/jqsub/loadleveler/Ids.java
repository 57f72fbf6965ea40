package io.github.jqsub.loadleveler;

import com.google.common.base.Ascii;
import io.github.jqsub.spi.NativeId;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Ids: a job is {@code HOST.NUMBER}, a step {@code HOST.NUMBER.STEP}. Step 0 is task 1. */
final class Ids {
    private static final Pattern ID = Pattern.compile("((?:\\w[\\w.-]{0,254}?\\.)??\\d{1,18})(?:\\.(\\d{1,6}))?");

    private Ids() {}

    static Optional<NativeId> parse(String text) {
        Matcher id = ID.matcher(text);
        if (!id.matches()) {
            return Optional.empty();
        }
        return Optional.of(
                id.group(2) == null
                        ? NativeId.of(id.group(1))
                        : NativeId.of(id.group(1), Integer.parseInt(id.group(2)) + 1));
    }

    static String format(NativeId id) {
        return id.task().isPresent() ? id.job() + "." + (id.task().getAsInt() - 1) : id.job();
    }

    /** Returns what a job's spellings share: commands print its host with or without the domain. */
    static String key(String job) {
        int dot = job.indexOf('.');
        return dot < 0 ? job : Ascii.toLowerCase(job.substring(0, dot + 1)) + number(job);
    }

    static String number(String job) {
        return job.substring(job.lastIndexOf('.') + 1);
    }
}
