package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import com.google.common.collect.Sets;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Splits a script's directive into options under their full long names, as {@code sbatch} does. */
final class SbatchOptions {
    private static final Splitter WORDS = Splitter.on(' ');

    private static final Map<String, String> LETTERS = WORDS.withKeyValueSeparator('=')
            .split(
                    "a=array A=account b=begin B=extra-node-info c=cpus-per-task C=constraint d=dependency D=chdir e=error "
                            + "F=nodefile G=gpus h=help H=hold i=input J=job-name k=no-kill L=licenses m=distribution M=clusters "
                            + "n=ntasks N=nodes o=output O=overcommit p=partition q=qos Q=quiet s=oversubscribe S=core-spec t=time "
                            + "v=verbose V=version w=nodelist W=wait x=exclude");

    private static final Set<String> WITH_VALUE = ImmutableSet.copyOf(WORDS.split(
            "account acctg-freq array batch bb bbf begin chdir cluster cluster-constraint clusters comment constraint "
                    + "container container-id core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline "
                    + "delay-boot dependency distribution error exclude export export-file extra extra-node-info gid gpu-bind "
                    + "gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name "
                    + "kill-on-invalid-dep licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus "
                    + "network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node "
                    + "ntasks-per-socket open-mode output partition power prefer priority profile qos reservation segment "
                    + "signal sockets-per-node switches tasks-per-node thread-spec threads-per-core time time-min tmp "
                    + "tres-bind tres-per-task uid wait-all-nodes wckey workdir wrap"));

    /** Some of these take a value after an equals sign. */
    private static final Set<String> WITHOUT_VALUE = ImmutableSet.copyOf(
            WORDS.split(
                    "contiguous exclusive get-user-env help hold ignore-pbs nice no-kill no-requeue oom-kill-step overcommit oversubscribe resv-ports stepmgr "
                            + "parsable propagate quiet reboot requeue spread-job test-only usage use-min-nodes verbose version wait"));

    private static final Set<String> ALL = ImmutableSet.copyOf(Sets.union(WITH_VALUE, WITHOUT_VALUE));
    private static final Map<String, String> OLD_NAMES =
            Map.of("tasks-per-node", "ntasks-per-node", "workdir", "chdir");
    private static final Pattern NAME = Pattern.compile("[A-Za-z][\\w-]{0,63}");

    private static final String GETOPT = LETTERS.entrySet().stream()
            .map(letter -> letter.getKey() + (WITH_VALUE.contains(letter.getValue()) ? ":" : ""))
            .collect(joining());

    private SbatchOptions() {}

    private static List<String> startingWith(String text) {
        return ALL.stream().filter(known -> known.startsWith(text)).toList();
    }

    static List<Option> of(Line line) {
        List<Option> options = new ArrayList<>();
        PeekingIterator<String> words = Iterators.peekingIterator(line.words().iterator());
        while (words.hasNext()) {
            String word = requireNonNull(words.next());
            if (word.equals("hetjob") || word.equals("packjob") || word.equals(":")) {
                throw line.refuse("a heterogeneous job has several requests, and cannot be read as one job");
            }
            if (word.startsWith("--")) {
                options.add(longOption(line, word, words));
            } else {
                for (Option option : line.shortOptions(word, words, GETOPT)) {
                    options.add(new Option(
                            line, requireNonNull(LETTERS.get(option.name())), option.value(), option.text()));
                }
            }
        }
        return options;
    }

    private static Option longOption(Line line, String word, PeekingIterator<String> rest) {
        List<String> sides = Splitter.on('=').limit(2).splitToList(word.substring(2));
        String full = fullName(line, sides.get(0));
        String name = OLD_NAMES.getOrDefault(full, full);
        boolean takesNext = WITH_VALUE.contains(name)
                || (!ALL.contains(name)
                        && rest.hasNext()
                        && !requireNonNull(rest.peek()).startsWith("-"));
        if (sides.size() == 1 && !takesNext) {
            return new Option(line, name, "", "--" + name);
        }
        String value = sides.size() > 1 ? sides.get(1) : line.valueOf(word, rest);
        return new Option(line, name, value, "--" + name + "=" + Line.quote(value));
    }

    /** A name may be cut short. One that is unknown may be a plug-in's, unless it is nearly a known one. */
    private static String fullName(Line line, String name) {
        if (ALL.contains(name)) {
            return name;
        }
        if (!NAME.matcher(name).matches()) {
            throw line.refuse("unknown option --" + name);
        }
        List<String> longer = startingWith(name);
        if (longer.size() > 1) {
            throw line.refuse("--" + name + " could be any of " + longer);
        }
        if (longer.size() == 1) {
            return longer.get(0);
        }
        String tidied = Ascii.toLowerCase(name).replace('_', '-');
        for (String known : ALL) {
            if (isSlipFor(tidied, known)) {
                throw line.refuse("unknown option --" + name + "; did you mean --" + known + "?");
            }
        }
        return name;
    }

    /** Returns whether two words differ only in two neighbouring letters, or in one for short words. */
    private static boolean isSlipFor(String word, String known) {
        int start = Strings.commonPrefix(word, known).length();
        int end = Strings.commonSuffix(word.substring(start), known.substring(start))
                .length();
        return Math.max(word.length(), known.length()) - start - end <= (known.length() < 4 ? 1 : 2);
    }
}
