package io.github.jqsub.spi.script;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.Memory;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One setting in a directive. Each way to read its value refuses the line if the value is not of that form.
 *
 * @param line where it stands
 * @param name its name, without hyphens
 * @param value its value; empty text if it has none
 * @param text a directive that makes just this setting
 */
public record Option(Line line, String name, String value, String text) {
    private static final Pattern CLOCK = Pattern.compile("(?:(?:(\\d{1,9}):)?(\\d{1,9}):)?(\\d{1,10})(\\.\\d{1,9})?");
    private static final Map<String, Mail.Event> MAIL_LETTERS =
            ImmutableMap.of("b", Mail.Event.BEGIN, "e", Mail.Event.END, "a", Mail.Event.FAIL);
    private static final Splitter COMMAS = Splitter.on(',').trimResults().omitEmptyStrings();
    private static final Pattern QUOTED_ITEM = Pattern.compile("(?:'[^']*+'|\"[^\"]*+\"|[^,])++");
    private static final Pattern STAMP = Pattern.compile("\\d{12}(\\.\\d\\d)?");

    /** Returns an option that is written {@code -name value}. */
    public static Option dashed(Line line, String name, String value) {
        return new Option(line, name, value, "-" + name + " " + Line.quote(value));
    }

    /** Returns the refusal of this option, which says what was expected. */
    public MalformedScriptException expected(String form) {
        return line.refuse(Ascii.truncate(text, 200, "...") + ": expected " + form);
    }

    /** Returns a copy that holds a part of the value, and is still refused under the whole text. */
    public Option part(String value) {
        return new Option(line, name, value, text);
    }

    /** Returns the groups of a pattern that the whole value must match. */
    public Matcher matching(Pattern pattern, String form) {
        Matcher parts = pattern.matcher(value);
        if (!parts.matches()) {
            throw expected(form);
        }
        return parts;
    }

    /** Returns the value as a whole number of at least {@code least}. */
    public int number(int least) {
        Integer number = Ints.tryParse(value);
        if (number == null || number < least) {
            throw expected("a whole number from " + least);
        }
        return number;
    }

    /** Returns the value as {@code y}, {@code yes}, {@code n} or {@code no}. */
    public boolean yes() {
        return switch (Ascii.toLowerCase(value)) {
            case "y", "yes" -> true;
            case "n", "no" -> false;
            default -> throw expected("y or n");
        };
    }

    /** Returns the value as {@code [[hours:]minutes:]seconds}. */
    public Duration clock() {
        Matcher parts = matching(CLOCK, "a time of the form [[hours:]minutes:]seconds");
        return Duration.ofHours(group(parts, 1))
                .plusMinutes(group(parts, 2))
                .plusSeconds(group(parts, 3))
                .plusNanos((long) (Double.parseDouble(requireNonNullElse(parts.group(4), "0")) * 1e9));
    }

    /** Returns the value as {@code CCYYMMDDhhmm[.SS]}; empty for a shorter form, which depends on the day of submission. */
    public Optional<LocalDateTime> stamp() {
        return STAMP.matcher(value).matches()
                ? Optional.of(LocalDateTime.parse(value, DateTimeFormatter.ofPattern("uuuuMMddHHmm[.ss]", Locale.ROOT)))
                : Optional.empty();
    }

    /** Returns the events of mail letters such as {@code abe}, of which the dialect knows those given. */
    public Set<Mail.Event> mailLetters(String known) {
        if (value.isEmpty() || !CharMatcher.anyOf(known).matchesAllOf(value)) {
            throw expected("some of the letters " + known.replace(",", ""));
        }
        return ImmutableSet.copyOf(
                Maps.filterKeys(MAIL_LETTERS, value::contains).values());
    }

    /** Returns the option {@code -m} for these events. */
    public static String mailOption(Set<Mail.Event> events) {
        return "-m "
                + String.join(
                        "", Maps.filterValues(MAIL_LETTERS, events::contains).keySet());
    }

    /** Returns the value with variables such as {@code $JOB_ID} or {@code ${JOB_ID}} replaced, by their names. */
    public String expanded(Map<String, String> variables) {
        String names = String.join("|", variables.keySet());
        return Pattern.compile("\\$(?:\\{(" + names + ")}|(" + names + "))")
                .matcher(value)
                .replaceAll(found -> Matcher.quoteReplacement(
                        variables.getOrDefault(requireNonNullElse(found.group(1), found.group(2)), "")));
    }

    /** Returns the items of a list {@code a=1,b} that follows {@code -name}, each as an option of its own. */
    public List<Option> items() {
        return items(COMMAS.split(value));
    }

    /** As {@link #items}, for a list in which a value may stand in quotes of its own, and then hold commas. */
    public List<Option> quotedItems() {
        return items(QUOTED_ITEM
                .matcher(value)
                .results()
                .map(item -> item.group().strip().replaceFirst("^([^=]*+=)(['\"])(.*)\\2$", "$1$3"))
                .filter(item -> !item.isEmpty())
                .toList());
    }

    private List<Option> items(Iterable<String> texts) {
        List<Option> items = new ArrayList<>();
        for (String item : texts) {
            List<String> sides = Splitter.on('=').limit(2).splitToList(item);
            if (sides.get(0).isEmpty()) {
                throw expected("a list of name=value");
            }
            items.add(new Option(
                    line, sides.get(0), sides.size() > 1 ? sides.get(1) : "", dashed(line, name, item).text));
        }
        return items;
    }

    /** Returns whether this item of a list has an equals sign, if only before an empty value. */
    public boolean assigns() {
        return text.contains("=");
    }

    /** Returns a group of digits as a number; 0 if the group is absent or empty. */
    public static long group(Matcher parts, int group) {
        return Strings.isNullOrEmpty(parts.group(group)) ? 0 : Long.parseLong(parts.group(group));
    }

    /** Returns a decimal number of units as memory, rounded up; empty for zero, which schedulers take as no limit. */
    public static Optional<Memory> memory(String number, long bytesPerUnit) {
        BigDecimal bytes = new BigDecimal(number).multiply(BigDecimal.valueOf(bytesPerUnit));
        checkArgument(bytes.compareTo(BigDecimal.valueOf(1L << 60)) <= 0, "memory must be at most 1 EiB");
        return bytes.signum() == 0
                ? Optional.empty()
                : Optional.of(
                        Memory.parse(bytes.setScale(0, RoundingMode.CEILING).toPlainString() + "b"));
    }

    /** Returns the bytes of the binary unit that starts with this letter, in either case; 1 for no letter. */
    public static long binaryUnit(String letter) {
        return letter.isEmpty() ? 1 : 1L << (10 * ("kmgtp".indexOf(Ascii.toLowerCase(letter)) + 1));
    }
}
