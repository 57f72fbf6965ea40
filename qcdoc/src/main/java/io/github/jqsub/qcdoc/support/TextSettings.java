package io.github.jqsub.qcdoc.support;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Ints;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Settings given as text, in variables or options. A blank value counts as unset; a bad one is refused by name. */
public final class TextSettings {
    private static final Pattern SECONDS = Pattern.compile("\\d{1,9}(\\.\\d{0,9})?|\\.\\d{1,9}");
    private static final Splitter BLANKS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();

    private final ImmutableMap<String, String> variables;

    public TextSettings(Map<String, String> variables) {
        this.variables = ImmutableMap.copyOf(variables);
    }

    /** Returns the value of the first of these variables that is set. */
    public Optional<String> text(String... names) {
        return Arrays.stream(names)
                .map(name -> variables.getOrDefault(name, "").strip())
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    public List<String> words(String name) {
        return BLANKS.splitToList(text(name).orElse(""));
    }

    public boolean isOn(String name) {
        return !text(name).orElse("0").equals("0");
    }

    public Optional<Integer> count(String name) {
        return text(name).map(value -> {
            Integer count = Ints.tryParse(value);
            checkArgument(count != null && count >= 0, "%s must be a whole number, 0 or more, got \"%s\"", name, value);
            return count;
        });
    }

    public Optional<Duration> seconds(String name) {
        return text(name).map(value -> {
            checkArgument(SECONDS.matcher(value).matches(), "%s must be a number of seconds, got \"%s\"", name, value);
            return Duration.ofNanos(new BigDecimal(value).movePointRight(9).longValueExact());
        });
    }

    public Optional<Duration> positiveSeconds(String name) {
        return seconds(name).map(time -> Quantities.positive(name, time));
    }
}
