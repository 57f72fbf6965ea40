package io.github.jqsub.site;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the values of a site's properties file. A bad one throws {@link IllegalArgumentException}. */
final class SiteValues {
    private static final Pattern CLOCK = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,6}):([0-5]\\d):([0-5]\\d)");
    private static final Pattern UNITS = Pattern.compile(
            "(?=\\d)(?:(\\d{1,5}) ?d(?:ays?)? ?)?(?:(\\d{1,6}) ?h(?:ours?)? ?)?(?:(\\d{1,8}) ?m(?:in(?:utes?)?)? ?)?"
                    + "(?:(\\d{1,9}) ?s(?:econds?)?)?",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern NODES = Pattern.compile("(\\d+) ?x ?(\\d+) ?cpus?", Pattern.CASE_INSENSITIVE);
    private static final Pattern GPUS = Pattern.compile("(\\d+) (?:([\\w.-]+) )?gpus?", Pattern.CASE_INSENSITIVE);

    private SiteValues() {}

    /** Returns a word in lower case, without hyphens, underscores and blanks. */
    static String plain(String word) {
        return CharMatcher.anyOf("-_ ").removeFrom(Ascii.toLowerCase(word));
    }

    static int count(String value) {
        Integer count = Ints.tryParse(value);
        if (count == null) {
            throw bad("a whole number", value);
        }
        return count;
    }

    static boolean flag(String value) {
        return switch (plain(value)) {
            case "true", "yes" -> true;
            case "false", "no" -> false;
            default -> throw bad("true or false", value);
        };
    }

    static <E extends Enum<E>> E constant(Class<E> type, String value) {
        EnumSet<E> all = EnumSet.allOf(type);
        return all.stream()
                .filter(constant -> plain(constant.name()).equals(plain(value)))
                .findFirst()
                .orElseThrow(() -> bad("one of " + Ascii.toLowerCase(all.toString()), value));
    }

    /** A bare number and {@code 10:00} are refused, because schedulers disagree on what they mean. */
    static Duration time(String value) {
        Matcher parts = (value.contains(":") ? CLOCK : UNITS).matcher(value);
        if (!parts.matches()) {
            throw bad("a time such as 36:00:00, 1-12:00:00, 90m or 1d 12h", value);
        }
        long[] unitSeconds = {86_400, 3600, 60, 1};
        long seconds = 0;
        for (int i = 0; i < unitSeconds.length; i++) {
            seconds += unitSeconds[i] * Long.parseLong(requireNonNullElse(parts.group(i + 1), "0"));
        }
        return Duration.ofSeconds(seconds);
    }

    static List<NodeKind> nodes(String value) {
        String spaced = CharMatcher.whitespace().collapseFrom(value, ' ');
        return Splitter.on('+').splitToStream(spaced).map(SiteValues::nodeKind).toList();
    }

    private static NodeKind nodeKind(String text) {
        List<String> parts = Splitter.on(',').trimResults().splitToList(text);
        Matcher size = NODES.matcher(parts.get(0));
        if (!size.matches() || parts.size() > 10) {
            throw bad("like 40 x 32 CPUs, 128G + 2 x 64 CPUs, 1T, 4 a100 GPUs", text.strip());
        }
        NodeKind kind = new NodeKind(count(size.group(1)), count(size.group(2)), Optional.empty(), Map.of());
        for (String part : Iterables.skip(parts, 1)) {
            Matcher gpus = GPUS.matcher(part);
            if (gpus.matches()) {
                kind = kind.withGpus(count(gpus.group(1)), Strings.nullToEmpty(gpus.group(2)));
            } else if (kind.memory().isEmpty()) {
                kind = new NodeKind(kind.count(), kind.cpus(), Optional.of(Memory.parse(part)), kind.gpus());
            } else {
                throw bad("GPUs, such as 4 a100 GPUs, after the memory", part);
            }
        }
        return kind;
    }

    static StorageArea storage(String name, List<String> parts) {
        Set<String> traits = parts.stream().skip(1).map(SiteValues::plain).collect(toSet());
        if (!Set.of("shared", "local", "backedup").containsAll(traits)
                || traits.contains("shared") == traits.contains("local")) {
            throw bad("a path, then shared or local, then backed-up if it is", String.join(", ", parts));
        }
        return new StorageArea(name, parts.get(0), traits.contains("shared"), traits.contains("backedup"));
    }

    private static IllegalArgumentException bad(String rule, String value) {
        return new IllegalArgumentException("must be " + rule + ", got \"" + Ascii.truncate(value, 200, "...") + "\"");
    }
}
