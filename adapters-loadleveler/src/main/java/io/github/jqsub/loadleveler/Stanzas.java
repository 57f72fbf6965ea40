package io.github.jqsub.loadleveler;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the long listings of {@code llq}, {@code llsummary} and {@code llclass}: a banner, then {@code Label: value} lines. */
final class Stanzas {
    private static final Pattern BANNER = Pattern.compile("[=-]{3,}+ (?:Job Step|Step|Class) (\\S+) [=-]{3,}");
    private static final Pattern TIME = Pattern.compile("(?:(\\d{1,9})\\+)?(\\d{1,9}):(\\d\\d):(\\d\\d)");

    /** A step or a class, with its labels in lower case. */
    record Stanza(String name, ListMultimap<String, String> values) {
        /** Returns the first value of a label; empty text if there is none. */
        String get(String label) {
            return values.get(label).stream().findFirst().orElse("");
        }

        /** Returns the first, hard part of a limit; empty for {@code undefined} or {@code unlimited}. */
        Optional<Duration> limit(String label) {
            Matcher time = TIME.matcher(get(label));
            if (!time.lookingAt()) {
                return Optional.empty();
            }
            return Optional.of(Duration.ofDays(time.group(1) == null ? 0 : Long.parseLong(time.group(1)))
                            .plusHours(Long.parseLong(time.group(2)))
                            .plusMinutes(Long.parseLong(time.group(3)))
                            .plusSeconds(Long.parseLong(time.group(4))))
                    .filter(limit -> !limit.isZero());
        }
    }

    private Stanzas() {}

    /** Hands over each stanza as it is complete. A line that starts with {@code +} is one more value of the label before it. */
    static void read(String text, Consumer<Stanza> each) {
        Stanza open = null;
        String label = "";
        for (String line : Splitter.on('\n').trimResults().split(text + "\n===")) {
            Matcher banner = BANNER.matcher(line);
            boolean opens = banner.matches();
            int colon = line.indexOf(':');
            if (opens || line.startsWith("===")) {
                if (open != null) {
                    each.accept(open);
                }
                open = opens ? new Stanza(banner.group(1), ArrayListMultimap.create()) : null;
            } else if (open != null && line.startsWith("+")) {
                open.values().put(label, line.substring(1).strip());
            } else if (open != null && colon > 0) {
                label = Ascii.toLowerCase(line.substring(0, colon).strip());
                open.values().put(label, line.substring(colon + 1).strip());
            }
        }
    }
}
