package io.github.jqsub.pbs;

import com.google.common.base.Ascii;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the {@code #PBS} lines of one script, for either dialect. */
final class QsubReader {
    private static final String PBS_PRO_OPTIONS = "a:A:c:C:e:fGhIj:J:k:l:m:M:N:o:p:P:q:r:R:S:u:v:VW:Xz";
    private static final String TORQUE_OPTIONS =
            "a:A:b:c:C:d:D:e:EfF:hi:Ij:k:K:l:L:m:M:nN:o:p:P:q:r:S:t:T:u:v:Vw:W:xXz";
    private static final Pattern RANGE = Pattern.compile("\\d+-\\d+(:\\d+)?(%\\d+)?");
    private static final Pattern JOIN = Pattern.compile("oe|eo|n");
    private static final Map<String, String> EXPANDED = Map.of(
            "PBS_JOBID",
            "{id}",
            "PBS_JOBNAME",
            "{name}",
            "PBS_ARRAYID",
            "{index}",
            "USER",
            "{user}",
            "HOME",
            "{home}",
            "PBS_O_WORKDIR",
            ".");

    private final Draft draft;
    private final boolean torque;
    private final QsubResources resources;
    private final Map<String, Option> last = new HashMap<>();

    QsubReader(Draft draft, boolean torque) {
        this.draft = draft;
        this.torque = torque;
        resources = new QsubResources(draft, torque);
    }

    void read(List<Line> directives) {
        List<Option> options = new ArrayList<>();
        for (Line line : directives) {
            Iterator<String> words = line.words().iterator();
            while (words.hasNext()) {
                options.addAll(next(line, words, torque));
            }
        }
        Draft.each(options, this::read);
        resources.finish();
        files();
        Optional<Option> when = given("m");
        Set<Mail.Event> events = when.map(option -> option.mailLetters("abenfpj"))
                .orElse(last.containsKey("M") ? Set.of(Mail.Event.FAIL) : Set.of());
        draft.mail(given("M"), events, when.stream().toList());
        given("v").ifPresent(option -> option.quotedItems().forEach(draft::variable));
        draft.startsAtHome();
        QsubOrigin.read(options, draft, torque);
    }

    /** Returns the options of directives that are no script's. */
    static List<Option> options(List<String> directives, String dialect) {
        return Line.readable(directives, (line, words) -> next(line, words, dialect.equals(Torque.DIALECT)));
    }

    static Line line(String directive) {
        return new Line("the PBS option " + directive, 1, directive);
    }

    private static List<Option> next(Line line, Iterator<String> words, boolean torque) {
        return line.shortOptions(words.next(), words, torque ? TORQUE_OPTIONS : PBS_PRO_OPTIONS);
    }

    private Optional<Option> given(String name) {
        return Optional.ofNullable(last.get(name));
    }

    private void read(Option option) {
        String value = option.value();
        switch (option.name()) {
            case "N" -> draft.set(Part.NAME, option, spec -> spec.withName(value));
            case "q" -> draft.set(Part.QUEUE, option, spec -> spec.withQueue(value));
            case "A" -> draft.set(Part.ACCOUNT, option, spec -> spec.withAccount(value));
            case "h" -> draft.set(Part.HOLD, option, JobSpec::withHold);
            case "r" -> draft.set(Part.RERUN, option, option.yes() ? JobSpec::asRerunnable : spec -> spec);
            case "d", "w" -> draft.set(Part.DIRECTORY, option, spec -> spec.withDirectory(Path.of(value)));
            case "a" -> option.stamp().ifPresentOrElse(time -> draft.startTime(option, time), () -> draft.keep(option));
            case "l" -> option.items().forEach(resources::add);
            case "n", "E" -> resources.exclusive(option);
            case "J", "t" -> {
                if (!torque) {
                    option.matching(RANGE, "a range of indices, first-last[:step]");
                }
                draft.array(option);
                last.put("t", option);
            }
            case "V" -> draft.passEnvironment(true);
            case "S" -> {
                // This names the login shell, which runs only a script that has no #! line.
                if (!draft.namesInterpreter()) {
                    draft.shell(option.part(value.replaceFirst("[@,].*", "")));
                }
            }
            case "o", "e", "j", "m", "M", "v" -> draft.supersede(last.put(option.name(), option), option);
            case "W" -> attributes(option);
            case "F" ->
                draft.origin(Aspect.ARGUMENTS, option.line().with(value).words().toArray(String[]::new));

            case "I", "X", "x", "z", "C", "i" -> draft.leaveOut(option);
            default -> draft.keep(option);
        }
    }

    static boolean isDependency(Option option) {
        return option.name().equals("W") && option.value().matches("(.*,)?depend=.*");
    }

    private void attributes(Option option) {
        if (!option.value().contains("=")) {
            throw option.expected("name=value");
        }
        if (Ascii.equalsIgnoreCase(option.value(), "x=NACCESSPOLICY:SINGLEJOB")) {
            resources.exclusive(option);
        } else if (isDependency(option)) {
            draft.dependency(option);
        } else if (option.value().startsWith("block=")) {
            draft.leaveOut(option);
        } else {
            draft.keep(option);
        }
    }

    private void files() {
        String join = given("j")
                .map(option -> option.matching(JOIN, "oe, eo or n").group())
                .orElse("n");
        draft.joinOutput(!join.equals("n"));
        given(join.equals("eo") ? "e" : "o").ifPresent(option -> file(Part.STDOUT, option));
        given(join.equals("eo") ? "o" : "e").ifPresent(option -> {
            if (join.equals("n")) {
                file(Part.STDERR, option);
            } else {
                draft.ignored(option, "-j " + join + " joins the streams");
            }
        });
    }

    /** A name may start with a host. One that ends in a slash is a directory, in which the file gets its default name. */
    private void file(Part part, Option option) {
        Option path = option.part(option.value().replaceFirst("^[\\w.-]++:", ""));
        String name = torque ? path.expanded(EXPANDED) : path.value().replace("^array_index^", "{index}");
        if (name.endsWith("/")) {
            name += "{name}." + option.name() + "{id}";
        }
        draft.file(part, option, torque && last.containsKey("t") ? name + "-{index}" : name);
    }
}
