package io.github.jqsub.format;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands Slurm's lists of hosts, such as {@code n[01-03,7],gpu[1-2]x[1-2]}. */
public final class HostList {
    private static final int MAX_HOSTS = 200_000;
    private static final Pattern NAME = Pattern.compile("(?:[\\w.-]++|\\[[\\d,-]++])++");
    private static final Pattern PIECE = Pattern.compile("\\[([^]]+)]|[^\\[]+");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

    private HostList() {}

    /** Returns no host for Slurm's words for "none", and for more hosts than any cluster has. */
    public static List<String> expand(String list) {
        List<String> hosts = new ArrayList<>();
        if (list.contains(" ") || list.contains("(")) {
            return hosts;
        }
        for (Matcher name = NAME.matcher(list); name.find(); ) {
            List<List<String>> pieces = new ArrayList<>();
            long count = 1;
            for (Matcher piece = PIECE.matcher(name.group()); piece.find(); ) {
                pieces.add(piece.group(1) == null ? List.of(piece.group()) : numbers(piece.group(1)));
                count *= pieces.get(pieces.size() - 1).size();
                if (hosts.size() + count > MAX_HOSTS) {
                    return List.of();
                }
            }
            Lists.cartesianProduct(pieces).forEach(parts -> hosts.add(String.join("", parts)));
        }
        return hosts;
    }

    private static List<String> numbers(String ranges) {
        List<String> numbers = new ArrayList<>();
        for (Matcher range = RANGE.matcher(ranges); range.find(); ) {
            String first = range.group(1);
            int last = Integer.parseInt(requireNonNullElse(range.group(2), first));
            for (int n = Integer.parseInt(first); n <= last && numbers.size() <= MAX_HOSTS; n++) {
                numbers.add(Strings.padStart(Integer.toString(n), first.length(), '0'));
            }
        }
        return numbers;
    }
}
