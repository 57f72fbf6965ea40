package io.github.jqsub.script;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.Syntax;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A script without its directives, and the scheduler's variables and commands that it uses. */
final class Body {
    /** A name in capitals; the first group is what makes it a plain reference to a variable. */
    static final Pattern NAME = Pattern.compile("(\\$\\{?[#?]?)?(?<!\\w)([A-Z][A-Z0-9_]*+)(?!\\w)");

    private static final Pattern COMMAND = Pattern.compile("(?<![\\w./$-])[a-z]{3,10}+(?![\\w./=-])");

    final List<Line> lines;

    /** The lines that use each of the scheduler's variables. */
    final SetMultimap<String, Integer> uses = LinkedHashMultimap.create();

    /** Variables that are also assigned, or read without a {@code $}, and so cannot simply be renamed. */
    final Set<String> entangled = new HashSet<>();

    private final Syntax syntax;

    Body(List<Line> lines, ScriptDialect dialect) {
        this.lines = lines;
        syntax = dialect.syntax();
        Matcher name = NAME.matcher("");
        Matcher own = syntax.ownVariables().matcher("");
        Map<String, Meaning> variables = dialect.variables();
        for (Line line : Iterables.filter(lines, Source::isCommand)) {
            name.reset(line.text());
            while (name.find()) {
                if (variables.containsKey(name.group(2))
                        || (name.group(1) != null && own.reset(name.group(2)).matches())) {
                    uses.put(name.group(2), line.number());
                    if (name.group(1) == null) {
                        entangled.add(name.group(2));
                    }
                }
            }
        }
    }

    Set<Integer> linesOf(String variable) {
        return uses.get(variable);
    }

    /** Returns the scheduler's own commands in a line. */
    Set<String> commandsIn(String text) {
        return COMMAND.matcher(text)
                .results()
                .map(MatchResult::group)
                .filter(word -> syntax.commands().contains(word) || word.equals(syntax.launcher()))
                .collect(toImmutableSet());
    }
}
