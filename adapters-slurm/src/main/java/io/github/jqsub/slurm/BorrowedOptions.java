package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The options that {@code sbatch} makes of a script's {@code #BSUB} lines, or else of its {@code #PBS} lines. They count wherever they
 * stand, and outrank its own directives, unless it has {@code --ignore-pbs}.
 */
final class BorrowedOptions {
    private static final Map<String, String> BSUB = names(
            "c=chdir e=error J=job-name o=output m=nodelist M=mem-per-cpu n=ntasks q=partition W=time x=exclusive");
    private static final Map<String, String> PBS = names(
            "a=begin A=account e=error o=output h=hold J=array t=array M=mail-user N=job-name p=nice q=partition v=export");
    private static final Map<String, String> RESOURCES = names(
            "walltime=time cput=time pcput=time mem=mem file=tmp nice=nice naccelerators=gpus select=nodes ncpus=mincpus mpiprocs=ntasks-per-node");

    /** Slurm looks for these names anywhere in a list. It does not read those with a letter more, such as {@code pmem}. */
    private static final Pattern RESOURCE = Pattern.compile(
            "(?<![a-z_])(?:(walltime|p?cput|mem|file|nice|naccelerators|nodes)=([^,]*)|(select|ncpus|mpiprocs)=(\\d+))");

    private static final Pattern COUNT = Pattern.compile("(?:^|[:+])(ppn=)?(\\d{1,6})(?=$|[:+])");

    private final List<Option> options = new ArrayList<>();

    private BorrowedOptions() {}

    private static Map<String, String> names(String pairs) {
        return Splitter.on(' ').withKeyValueSeparator('=').split(pairs);
    }

    static List<Option> of(Draft draft) {
        BorrowedOptions borrowed = new BorrowedOptions();
        List<Line> bsub = draft.borrow("#BSUB");
        for (Line line : bsub.isEmpty() ? draft.borrow("#PBS") : bsub) {
            int before = borrowed.options.size();
            String letters = bsub.isEmpty() ? "a:A:c:C:e:hIj:J:k:l:m:M:N:o:p:q:r:S:t:u:v:VW:z" : "c:e:J:m:M:n:o:q:W:x";
            for (Option option : Line.readable(
                    List.of(line.text().replaceFirst("(^| )-cwd ", "$1-c ")),
                    (text, words) -> line.shortOptions(words.next(), words, letters))) {
                if (bsub.isEmpty()) {
                    borrowed.pbs(option);
                } else {
                    borrowed.bsub(option);
                }
            }
            Option whole = new Option(line, "", "", (bsub.isEmpty() ? "#PBS " : "#BSUB ") + line.text());
            List<Option> made = borrowed.options.subList(before, borrowed.options.size());
            if (made.isEmpty()) {
                draft.ignored(whole, "it is no directive of slurm");
            } else {
                draft.note(
                        whole,
                        JobScript.Kind.CHANGED,
                        "is read by sbatch as " + String.join(" ", Lists.transform(made, Option::text)));
            }
        }
        return borrowed.options;
    }

    private void add(Option from, String name, Object value) {
        String text = value.toString();
        options.add(new Option(from.line(), name, text, "--" + name + (text.isEmpty() ? "" : "=" + Line.quote(text))));
    }

    private void bsub(Option option) {
        String value = switch (option.name()) {
            case "m" -> option.value().replace(' ', ',');
            case "n" -> option.value().replaceFirst("^\\d*,", "");
            default -> option.value();
        };
        add(option, requireNonNull(BSUB.get(option.name())), value);
    }

    private void pbs(Option option) {
        if (PBS.containsKey(option.name())) {
            add(option, PBS.get(option.name()), option.value());
        } else if (option.name().equals("l")) {
            resources(option);
        } else if (option.name().equals("m") && option.value().matches("[abe]+")) {
            add(option, "mail-type", Joiner.on(',').join(option.mailLetters("abe")));
        } else if (option.name().equals("W") && option.value().startsWith("depend=")) {
            add(option, "dependency", option.value().substring("depend=".length()));
        }
    }

    /** A chunk's CPUs are shared among its ranks, if they divide evenly. */
    private void resources(Option list) {
        Map<String, Integer> chunk = new HashMap<>();
        RESOURCE.matcher(list.value()).results().forEach(found -> {
            if (found.group(3) != null) {
                add(list, requireNonNull(RESOURCES.get(found.group(3))), found.group(4));
                chunk.put(found.group(3), list.part(found.group(4)).number(1));
            } else if (found.group(1).equals("nodes")) {
                nodes(list, found.group(2));
            } else {
                add(
                        list,
                        requireNonNull(RESOURCES.get(found.group(1))),
                        found.group(2).replaceFirst("[bB]$", ""));
            }
        });
        int cpus = chunk.getOrDefault("ncpus", 1);
        int ranks = chunk.getOrDefault("mpiprocs", 1);
        if (chunk.size() == 3 && cpus > ranks && cpus % ranks == 0) {
            add(list, "cpus-per-task", cpus / ranks);
        }
    }

    private void nodes(Option list, String value) {
        Map<Boolean, Long> sums = COUNT.matcher(value)
                .results()
                .collect(Collectors.partitioningBy(
                        count -> count.group(1) != null,
                        Collectors.summingLong(count -> Long.parseLong(count.group(2)))));
        long nodes = requireNonNull(sums.get(false));
        long perNode = requireNonNull(sums.get(true));
        if (nodes > 0) {
            add(list, "nodes", nodes);
        }
        if (perNode > 0) {
            add(list, "ntasks", perNode * Math.max(1, nodes));
        }
        List<String> hosts = Splitter.onPattern("[:+]")
                .splitToStream(value)
                .filter(part -> part.matches("(?!ppn=)[A-Za-z].*"))
                .toList();
        if (!hosts.isEmpty()) {
            add(list, "nodelist", String.join(",", hosts));
        }
    }
}
