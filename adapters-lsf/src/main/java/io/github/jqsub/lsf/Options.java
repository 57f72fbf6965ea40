package io.github.jqsub.lsf;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import java.util.ArrayList;
import java.util.List;
import java.util.ListIterator;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Splits directives into the options of {@code bsub}. Scripts and raw options are read alike. */
final class Options {
    /** A section of a resource requirement, such as {@code span[hosts=1]}. */
    static final Pattern SECTION = Pattern.compile("\\b(\\w++)\\[([^\\[\\]]*+)]");

    private static final Set<String> FLAGS =
            names("ar B datachk H h hl I Ip IS ISp ISs Is IX K N Ne r rn ti tty ul V x XF Zs");
    private static final Set<String> WITH_VALUE = names(
            "a alloc_flags app b C c clusters cn_cu cn_mem core_isolation csm cwd D data datagrp E e env eo Ep eptl ext extsched F f "
                    + "freq G g gpu hostfile i is J Jd jobaff jsdl jsdl_strict jsm json k L ln_mem ln_slots Lp M m mig n network nnodes "
                    + "notify o oo outdir P p pack ptl Q q R rcacct rnc S s sla smt sp stage step_cgroup T t U u v W w wa We wt yaml");

    /** A backslash means nothing to bsub. A quote that is not closed stands alone. */
    private static final Pattern WORD = Pattern.compile("(?:\"[^\"]*+\"|'[^']*+'|[^\\s\"'])++|[\"']");

    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*+)\"|'([^']*+)'");

    private Options() {}

    private static Set<String> names(String list) {
        return ImmutableSet.copyOf(Splitter.on(' ').split(list));
    }

    static boolean isKnown(Option option) {
        return FLAGS.contains(option.name()) || WITH_VALUE.contains(option.name());
    }

    static Stream<Option> raw(JobSpec spec) {
        return of(spec.options().stream()
                .filter(option -> option.isRaw() && option.dialect().equals(Lsf.DIALECT))
                .map(NativeOption::value)
                .toList());
    }

    static Stream<Option> of(List<String> directives) {
        return directives.stream().flatMap(text -> of(new Line("an LSF option", 1, text)).stream());
    }

    /** Each option's text is as it was written. One that is not known takes the next word, unless that is an option too. */
    static List<Option> of(Line line) {
        List<String> all = WORD.matcher(line.text())
                .results()
                .map(MatchResult::group)
                .takeWhile(word -> !word.startsWith("#"))
                .toList();
        if (all.contains("\"") || all.contains("'")) {
            throw line.refuse("a quote is not closed");
        }
        List<Option> options = new ArrayList<>();
        ListIterator<String> words = all.listIterator();
        while (words.hasNext()) {
            String word = words.next();
            if (word.length() < 2 || !word.startsWith("-")) {
                throw line.refuse("expected an option, got \"" + word + "\"");
            }
            String name = word.substring(1);
            boolean isFollowed = words.hasNext() && !all.get(words.nextIndex()).startsWith("-");
            if (FLAGS.contains(name)) {
                options.add(new Option(line, name, "", word));
            } else if (!WITH_VALUE.contains(name) && !isFollowed && WITH_VALUE.contains(name.substring(0, 1))) {
                options.add(new Option(line, name.substring(0, 1), unquoted(name.substring(1)), word));
            } else if (WITH_VALUE.contains(name) || isFollowed) {
                String value = line.valueOf(word, words);
                options.add(new Option(line, name, unquoted(value), word + " " + value));
            } else {
                options.add(new Option(line, name, "", word));
            }
        }
        return options;
    }

    /** Quotes within a word belong to it, as in {@code select[model=='x']}. */
    private static String unquoted(String word) {
        Matcher quoted = QUOTED.matcher(word);
        return quoted.matches() ? requireNonNullElse(quoted.group(1), quoted.group(2)) : word;
    }

    /** Returns an option with its value in quotes, of which there is no way to hold both kinds. */
    static String quoted(String name, String value) {
        if (value.contains("\"") && value.contains("'")) {
            throw JobRejectedException.unsupported(Lsf.DIALECT, "both kinds of quote in -" + name, value);
        }
        char quote = value.contains("\"") ? '\'' : '"';
        return "-" + name + " " + quote + value + quote;
    }

    /** Returns the options with their resource requirements as one, which is all that volclava takes, unless they repeat a section. */
    static List<String> withOneRequirement(List<Option> options) {
        List<String> parts = options.stream()
                .filter(option -> option.name().equals("R"))
                .map(Option::value)
                .toList();
        String all = String.join(" ", parts);
        List<String> sections =
                SECTION.matcher(all).results().map(found -> found.group(1)).toList();
        if (parts.size() < 2
                || Set.copyOf(sections).size() < sections.size()
                || !SECTION.matcher(all).replaceAll("").isBlank()) {
            return Lists.transform(options, Option::text);
        }
        return Stream.concat(
                        options.stream()
                                .filter(option -> !option.name().equals("R"))
                                .map(Option::text),
                        Stream.of(quoted("R", all)))
                .toList();
    }
}
