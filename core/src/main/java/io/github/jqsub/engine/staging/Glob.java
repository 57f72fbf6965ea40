package io.github.jqsub.engine.staging;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.ClusterFiles.Kind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the paths that a pattern matches, as bash does with {@code globstar}. Each level of folders costs two round trips. */
final class Glob {
    private static final CharMatcher WILDCARD = CharMatcher.anyOf("*?[{");
    private static final String DEEP = "**";
    private static final Pattern PART = Pattern.compile("(?s)\\[([!^]?+)(.[^]]*)]|\\{([^{},]*(?:,[^{},]*)+)}|\\*+|.");

    private Glob() {}

    static boolean isPattern(String text) {
        return WILDCARD.matchesAnyOf(text);
    }

    /** Returns the matches within a folder, in order, without those that lie in a folder which matches. */
    static List<String> matches(ClusterFiles files, String folder, List<String> names) {
        Set<String> found = Set.of(folder);
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            if (name.startsWith(DEEP)) {
                // As the last name it takes all that is there, and **.csv is short for a ** and then *.csv.
                found = withFoldersBelow(files, found);
                if (name.equals(DEEP) && i < names.size() - 1) {
                    continue;
                }
            }
            Predicate<String> test = matcher(name);
            Map<String, Kind> next = kinds(files, files.listAll(List.copyOf(found)), path -> test.test(lastName(path)));
            boolean isLast = i == names.size() - 1;
            boolean takesAll = isLast && name.equals(DEEP);
            found = Maps.filterValues(
                            next,
                            kind -> takesAll
                                    ? kind == Kind.FILE
                                    : isLast ? kind != Kind.NONE : kind == Kind.FOLDER || kind == Kind.LINKED_FOLDER)
                    .keySet();
        }
        Set<String> all = Set.copyOf(found);
        return all.stream()
                .filter(path -> parents(path).noneMatch(all::contains))
                .sorted()
                .toList();
    }

    /** Returns the folders above a path, without the root. */
    static Stream<String> parents(String path) {
        return IntStream.range(1, path.length())
                .filter(i -> path.charAt(i) == '/')
                .mapToObj(i -> path.substring(0, i));
    }

    private static String lastName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static Map<String, Kind> kinds(ClusterFiles files, List<String> paths, Predicate<String> test) {
        List<String> chosen = paths.stream().filter(test).toList();
        Iterator<Kind> kinds = files.kinds(chosen).iterator();
        Map<String, Kind> all = new HashMap<>();
        chosen.forEach(path -> all.put(path, kinds.next()));
        return all;
    }

    /** It enters no link, which might lead in a circle, and no hidden folder, such as the spool. */
    private static Set<String> withFoldersBelow(ClusterFiles files, Set<String> folders) {
        Set<String> all = new HashSet<>(folders);
        for (List<String> level = List.copyOf(folders); !level.isEmpty(); ) {
            level = List.copyOf(Maps.filterValues(
                            kinds(
                                    files,
                                    files.listAll(level),
                                    path -> !lastName(path).startsWith(".") && !all.contains(path)),
                            Kind.FOLDER::equals)
                    .keySet());
            all.addAll(level);
        }
        return all;
    }

    /** Returns the test for one name. A name always matches itself, and no wildcard matches a dot at the start. */
    static Predicate<String> matcher(String pattern) {
        Predicate<String> test = Pattern.compile(
                        (pattern.startsWith(".") ? "" : "(?!\\.)") + expression(pattern), Pattern.DOTALL)
                .asMatchPredicate();
        return test.or(pattern::equals);
    }

    private static String expression(String pattern) {
        return PART.matcher(pattern)
                .results()
                .map(part -> part.group(2) != null
                        ? (part.group(1).isEmpty() ? "" : "(?!")
                                + set(part.group(2))
                                + (part.group(1).isEmpty() ? "" : ").")
                        : part.group(3) != null
                                ? Splitter.on(',')
                                        .splitToStream(part.group(3))
                                        .map(Glob::expression)
                                        .collect(joining("|", "(?:", ")"))
                                : part.group().startsWith("*")
                                        ? ".*"
                                        : part.group().equals("?") ? "." : Pattern.quote(part.group()))
                .collect(joining());
    }

    /** A range that runs backwards holds nothing. */
    private static String set(String members) {
        int[] points = members.codePoints().toArray();
        StringJoiner ranges = new StringJoiner("|", "(?:", ")").add("(?!)");
        for (int i = 0; i < points.length; ) {
            int last = i + 2 < points.length && points[i + 1] == '-' ? i + 2 : i;
            if (points[i] <= points[last]) {
                ranges.add(String.format("[\\x{%x}-\\x{%x}]", points[i], points[last]));
            }
            i = last + 1;
        }
        return ranges.toString();
    }
}
