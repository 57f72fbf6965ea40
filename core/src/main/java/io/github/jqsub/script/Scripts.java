package io.github.jqsub.script;

import static java.util.Comparator.comparingLong;

import com.google.common.base.Ascii;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.host.Packaging;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.ScriptDialect;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads and translates scripts with a set of dialects. Programs use it through {@code JobScripts}. */
public final class Scripts {
    /** The size of the largest script, which is also Slurm's default limit. */
    public static final int MAX_BYTES = 4 << 20;

    /** What tells a directive from a comment that happens to start like one, such as {@code #$Id$} or {@code # @author}. */
    private static final Pattern TELLING =
            Pattern.compile("[-\\u2010-\\u2014\\u2212\\u00a0]|[\\w.]++\\s*+=|(?i:queue)$");

    private record Candidate(ScriptDialect dialect, Source.Scan scan, long count) {}

    private final Map<String, ScriptDialect> dialects = new TreeMap<>();

    /** Makes one that knows these dialects. */
    public Scripts(List<ScriptDialect> dialects) {
        dialects.forEach(dialect -> this.dialects.put(dialect.adapter().dialect(), dialect));
    }

    /** Reads clean text, in the given dialect or else in the one that most of its directives have. */
    public JobScript read(String name, String text, Optional<String> dialect) {
        return reading(name, text, dialect).script();
    }

    /** Rewrites a script for a site. */
    public JobScript translate(JobScript script, Site site) {
        Reading reading = reading(script.source(), script.text(), Optional.of(script.dialect()));
        return new Translation(reading, dialect(site.dialect()), site)
                .script(dialects.values().stream().map(ScriptDialect::syntax).toList());
    }

    /** Returns the built-in site of this name, or for a dialect's name its typical site. */
    public Site target(String name) {
        Map<String, Site> targets = new LinkedHashMap<>();
        dialects.forEach((word, dialect) -> targets.put(word, dialect.typicalSite()));
        dialects.values()
                .forEach(dialect ->
                        dialect.adapter().sites().forEach(site -> targets.put(Ascii.toLowerCase(site.name()), site)));
        return named("dialect or site", targets, name);
    }

    private ScriptDialect dialect(String name) {
        return named("dialect", dialects, name);
    }

    private <T> T named(String what, Map<String, T> known, String name) {
        T found = known.get(Ascii.toLowerCase(name));
        if (found == null) {
            throw new IllegalArgumentException(
                    "unknown " + what + " \"" + name + "\"; the adapter modules that are present give " + known.keySet()
                            + Packaging.unmerged(dialects.keySet()));
        }
        return found;
    }

    private Reading reading(String name, String text, Optional<String> named) {
        Source source = new Source(name, text);
        List<Candidate> candidates = dialects.values().stream()
                .map(dialect -> candidate(source, dialect))
                .toList();
        Candidate chosen =
                named.map(word -> candidate(source, dialect(word))).orElseGet(() -> likeliest(source, candidates));
        Reading reading = new Reading(source, chosen.dialect, chosen.scan);
        for (Candidate other : candidates) {
            if (!other.dialect.syntax().prefix().equals(chosen.dialect.syntax().prefix())) {
                telling(source, other.scan)
                        .filter(line -> !reading.draft.borrowed.get(line.number()))
                        .forEach(line -> reading.ignored(
                                source.lines.get(line.number() - 1), "it is no directive of " + reading.name()));
            }
        }
        return reading;
    }

    private static Candidate candidate(Source source, ScriptDialect dialect) {
        Source.Scan scan = source.scan(dialect.syntaxOf(source.text));
        return new Candidate(dialect, scan, telling(source, scan).count());
    }

    private static Stream<Line> telling(Source source, Source.Scan scan) {
        return scan.directives().stream()
                .filter(line -> !source.inHereDocument(line)
                        && TELLING.matcher(line.text()).lookingAt());
    }

    private Candidate likeliest(Source source, List<Candidate> candidates) {
        return candidates.stream()
                .filter(each -> each.count + hints(each) > 0)
                .min(comparingLong((Candidate each) -> -each.count)
                        .thenComparingInt(each -> -hints(each))
                        .thenComparingInt(each -> -each.dialect.evidence(each.scan.directives(), source.text)))
                .orElseThrow(() -> new JobRejectedException(source.name + " has no directive of " + dialects.keySet()
                        + ", the dialects whose adapter modules are present" + Packaging.unmerged(dialects.keySet())));
    }

    /** Counts lines that were meant as directives. A prefix with letters is never there by chance. */
    private static int hints(Candidate candidate) {
        Source.Scan scan = candidate.scan;
        boolean lettered = candidate.dialect.syntax().prefix().chars().anyMatch(Character::isLetter);
        return scan.late().size()
                + scan.misplaced().size()
                + (lettered ? scan.directives().size() : 0);
    }
}
