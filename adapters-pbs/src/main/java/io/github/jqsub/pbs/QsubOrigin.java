package io.github.jqsub.pbs;

import static java.util.stream.Collectors.joining;

import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.transport.Shell;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Tells what PBS Pro or Torque itself would make of a script's options. */
final class QsubOrigin {
    private static final Pattern INDEX = Pattern.compile("\\^array_index\\^");
    private static final Pattern VARIABLE = Pattern.compile("\\$(?:\\{\\w+}|\\w+)");
    private static final Pattern ALLOCATION =
            Pattern.compile("select|place|nodes|procs|ncpus|ngpus|mpiprocs|p?v?mem|naccesspolicy");

    private static final List<Pattern> THREADS = Stream.of("ompthreads", "ncpus")
            .map(name -> Pattern.compile("[^+]*?\\b" + name + "=(\\d+)"))
            .toList();

    /** What both dialects read alike. */
    private static final Pattern COMMON = Pattern.compile(
            "-[NqAhramMSVvjpuk].*|-[oe] [^$^]*|-W (?:depend|umask|group_list|stagein|stageout)=.*|-l (?:walltime|cput|mem|ncpus|file|nice)=.*");

    /** What only one of them takes, or means something else to the other. A script without any is a script of both. */
    private static final Pattern TELLING = Pattern.compile(
            "-[bdDEfFGiJKLnPRtTwx](?: .*)?|-W (?:x|sandbox)=.*|-l (?:select|place|ngpus|mpiprocs|procs|feature|naccesspolicy)=.*|-l nodes=(?!\\d+(?::ppn=\\d+)?$).*");

    private final Map<String, Option> last = new HashMap<>();
    private final Set<Option> afterDirectory = new HashSet<>();
    private final Draft draft;
    private final boolean torque;

    private final boolean isOfBoth;

    private QsubOrigin(Draft draft, boolean torque, boolean isOfBoth) {
        this.isOfBoth = isOfBoth;
        this.draft = draft;
        this.torque = torque;
    }

    static void read(List<Option> options, Draft draft, boolean torque) {
        List<Option> single = options.stream()
                .flatMap(option -> (option.name().equals("l") ? option.items() : List.of(option)).stream())
                .toList();
        QsubOrigin origin =
                new QsubOrigin(draft, torque, single.stream().map(Option::text).noneMatch(TELLING.asMatchPredicate()));
        options.forEach(option -> {
            origin.last.put(option.name(), option);
            if (origin.last.containsKey("d")) {
                origin.afterDirectory.add(option);
            }
            draft.origin(Aspect.OPTIONS, option.text());
        });
        origin.directives(single);
        origin.files();
        origin.variables();
        draft.origin(Aspect.SHARED, torque ? PbsPro.DIALECT : Torque.DIALECT);
        single.stream()
                .map(Option::text)
                .filter(COMMON.asMatchPredicate())
                .forEach(text -> draft.origin(Aspect.SHARED, text));
        if (origin.isOfBoth) {
            draft.origin(Aspect.AMBIGUOUS);
        }
    }

    private void directives(List<Option> single) {
        List.of(Aspect.CHUNKS, Aspect.TIME, Aspect.DIRECTIVES).forEach(draft::origin);
        Map<String, String> texts = new LinkedHashMap<>();
        single.forEach(option -> texts.put(option.name().equals("W") ? option.text() : option.name(), option.text()));
        texts.forEach((name, text) -> {
            if (name.equals("select") && !torque) {
                threads(text);
            }
            if (ALLOCATION.matcher(name).matches() || name.matches("n|E|(?i)-W x=NACCESSPOLICY:SINGLEJOB")) {
                draft.origin(Aspect.CHUNKS, text);
            } else if (name.matches("walltime|cput")) {
                draft.origin(Aspect.TIME, text);
            } else if (name.equals("S")) {
                draft.origin(Aspect.DIRECTIVES, text);
            } else if (name.equals("V")) {
                draft.origin(Aspect.EXPORTS, text);
            }
        });
        // The wrapper sets the variables that have values.
        given("v")
                .map(list -> list.quotedItems().stream()
                        .filter(item -> !item.assigns())
                        .map(Option::name)
                        .collect(joining(",")))
                .filter(names -> !names.isEmpty())
                .ifPresent(names -> draft.origin(Aspect.EXPORTS, "-v " + names));
        if (!last.containsKey("V")) {
            draft.origin(Aspect.INHERITS_NOTHING);
        }
    }

    /** The script runs in the first chunk, and gets a thread for each of its CPUs unless it says otherwise. */
    private void threads(String select) {
        THREADS.stream()
                .map(count -> count.matcher(select))
                .filter(Matcher::lookingAt)
                .findFirst()
                .ifPresent(found -> draft.origin(Aspect.THREADS, found.group(1)));
    }

    private Optional<Option> given(String name) {
        return Optional.ofNullable(last.get(name));
    }

    private void variables() {
        draft.origin(
                Aspect.VARIABLES,
                "export PBS_O_WORKDIR="
                        + (last.containsKey("d")
                                ? "\"$PWD\""
                                : given("w")
                                        .map(directory -> Shell.quote(directory.value()))
                                        .orElse("\"$jq_submitted\"")));
        if (last.containsKey("d")) {
            draft.origin(Aspect.VARIABLES, "export PBS_O_INITDIR=\"$PWD\"");
        }
        if (torque && last.containsKey("t")) {
            draft.origin(Aspect.VARIABLES, "export PBS_JOBNAME=\"$jq_name-$JQSUB_INDEX\"");
        }
    }

    private void files() {
        boolean intoError = given("j").filter(join -> join.value().equals("eo")).isPresent();
        file(Aspect.OUTPUT, intoError ? "e" : "o");
        file(Aspect.ERROR, "e");
    }

    /** The two name some files differently, so a script of both leaves the choice to the node. */
    private void file(Aspect stream, String letter) {
        List<String> own = words(letter, torque);
        List<String> other = isOfBoth ? words(letter, !torque) : own;
        for (int i = 0; i < own.size(); i++) {
            draft.origin(
                    stream,
                    own.get(i).equals(other.get(i))
                            ? own.get(i)
                            : "\"$(if [ $jq_dialect = " + (torque ? Torque.DIALECT : PbsPro.DIALECT)
                                    + " ]; then printf %s " + own.get(i) + "; else printf %s " + other.get(i)
                                    + "; fi)\"");
        }
    }

    /** A relative name starts at the directory of submission, or in Torque at that of an earlier {@code -d}. Without a name, {@code -w} counts too.
     * {@code -k} leaves a log at home. */
    private List<String> words(String letter, boolean torque) {
        boolean isKept = given("k")
                .filter(keep -> keep.value().contains(letter) && !keep.value().contains("d"))
                .isPresent();
        Optional<Option> named = given(letter).filter(option -> !isKept);
        String name = named.map(option -> option.value().replaceFirst("^[\\w.-]++:", ""))
                .orElse("./");
        String word = torque
                ? Draft.word(
                        name,
                        VARIABLE,
                        found -> found.group().contains("PBS_ARRAYID")
                                ? "\"$JQSUB_INDEX\""
                                : found.group().contains("PBS_O_WORKDIR")
                                        ? "\"$jq_submitted\""
                                        : '"' + found.group() + '"')
                : Draft.word(name, INDEX, found -> "\"$JQSUB_INDEX\"");
        boolean isAbsolute = name.startsWith("/") || (torque && name.matches("\\$\\{?(HOME|PBS_O_\\w+).*"));
        boolean inJobDirectory = named.isPresent()
                ? afterDirectory.contains(named.get())
                : last.containsKey("d") || last.containsKey("w");
        String suffix = torque && last.containsKey("t") && !name.endsWith("/") && !name.startsWith("/dev/")
                ? "\"-$JQSUB_INDEX\""
                : "";
        return List.of(
                (isKept ? "\"$HOME\"/" : isAbsolute || inJobDirectory ? "" : "\"$jq_submitted\"/") + word,
                !torque && named.isPresent()
                        ? "\"$PBS_JOBID." + (letter.equals("o") ? "OU" : "ER") + '"'
                        : "\"$jq_name." + letter + "${PBS_JOBID%%[!0-9]*}${JQSUB_INDEX:+" + (torque ? "-" : ".")
                                + "$JQSUB_INDEX}\"",
                suffix);
    }
}
