package io.github.jqsub.sge;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the {@code #$} lines of one script. */
final class QsubReader {
    private static final Set<String> FLAGS =
            Set.of("cwd", "h", "hard", "soft", "clear", "notify", "V", "terse", "verify", "help", "rdi");

    /** Those of Son of Grid Engine, then those that Univa and Altair added. */
    private static final Set<String> WITH_VALUE = ImmutableSet.copyOf(Splitter.on(' ')
            .split(
                    "@ a A ac ar b binding c C ckpt dc dl e hold_jid hold_jid_ad i j js jsv l m M masterq N now o p P pe pty q r R S "
                            + "sc shell sync t tc v w wd "
                            + "bgio jc masterl mbind par petask rou si tcon umask xd xdv xd_run_as_image_user"));

    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9})(?::(\\d{1,9}))?)?");

    private final Draft draft;
    private final QsubResources resources;
    private final Set<Mail.Event> events = EnumSet.noneOf(Mail.Event.class);
    private final List<Option> mailOptions = new ArrayList<>();
    private final List<Option> addresses = new ArrayList<>();
    private final List<Option> queues = new ArrayList<>();
    private final List<Option> hard = new ArrayList<>();
    private boolean soft;
    private boolean inDirectory;

    QsubReader(Draft draft) {
        this.draft = draft;
        resources = new QsubResources(draft);
    }

    void read(List<Line> directives) {
        List<Option> options = new ArrayList<>();
        for (Line line : directives) {
            Iterator<String> words = line.words().iterator();
            while (words.hasNext()) {
                options.add(next(line, words));
            }
        }
        int start = Lists.transform(options, Option::name).lastIndexOf("clear") + 1;
        options.subList(0, Math.max(0, start - 1)).forEach(option -> draft.ignored(option, "-clear follows it"));
        if (start > 0) {
            draft.origin(Aspect.OPTIONS, "-clear");
        }
        Draft.each(options.subList(start, options.size()), this::read);
        resources.finish();
        QsubOrigin.read(hard, draft);
        together(queues).ifPresent(all -> draft.set(Part.QUEUE, all, spec -> spec.withQueue(all.value())));
        draft.mail(together(addresses), events, mailOptions);
        if (!inDirectory) {
            draft.startsAtHome();
        }
    }

    /** Grid Engine adds up the lists of a repeated option. */
    private static Optional<Option> together(List<Option> options) {
        String all = options.stream().map(Option::value).distinct().collect(joining(","));
        return options.stream().findFirst().map(first -> Option.dashed(first.line(), first.name(), all));
    }

    /** Returns the options of directives that are no script's. */
    static List<Option> options(List<String> directives) {
        return Line.readable(directives, (line, words) -> List.of(next(line, words)));
    }

    /** Returns the caller's raw options for Grid Engine. */
    static List<Option> raw(JobSpec spec) {
        return spec.options().isEmpty()
                ? List.of()
                : options(spec.options().stream()
                        .filter(option -> option.isRaw() && option.dialect().equals(GridEngine.DIALECT))
                        .map(NativeOption::value)
                        .toList());
    }

    static Line line(String directive) {
        return new Line("the Grid Engine option " + directive, 1, directive);
    }

    private static Option next(Line line, Iterator<String> words) {
        String word = words.next();
        String name = word.startsWith("-") ? word.substring(1) : "";
        if (FLAGS.contains(name)) {
            return new Option(line, name, "", word);
        }
        if (!WITH_VALUE.contains(name)) {
            throw line.refuse(name.isEmpty() ? "expected an option, got \"" + word + "\"" : "unknown option " + word);
        }
        String value = line.valueOf(word, words);
        if (name.equals("pe") || (name.equals("binding") && value.matches("env|pe|set"))) {
            String both = value + " " + line.valueOf(word + " " + value, words);
            return new Option(line, name, both, word + " " + both);
        }
        return Option.dashed(line, name, value);
    }

    private void read(Option option) {
        String value = option.value();
        if (soft && option.name().matches("l|q|masterq")) {
            draft.keep(new Option(option.line(), option.name(), value, "-soft " + option.text() + " -hard"));
            return;
        }
        hard.add(option);
        switch (option.name()) {
            case "hold_jid", "hold_jid_ad" -> draft.dependency(option);
            case "soft", "hard" -> soft = option.name().equals("soft");
            case "N" -> draft.set(Part.NAME, option, spec -> spec.withName(value));
            case "A" -> draft.set(Part.ACCOUNT, option, spec -> spec.withAccount(value));
            case "h" -> draft.set(Part.HOLD, option, JobSpec::withHold);
            case "r" -> draft.set(Part.RERUN, option, option.yes() ? JobSpec::asRerunnable : spec -> spec);
            case "q" -> queues.add(option);
            case "l" -> option.items().forEach(resources::add);
            case "pe" -> resources.environment(option);
            case "t" -> array(option);
            case "tc" -> {
                int tasks = option.number(0);
                draft.set(Part.THROTTLE, option, spec -> tasks == 0 ? spec : spec.withThrottle(tasks));
            }
            case "a" -> option.stamp().ifPresentOrElse(time -> draft.startTime(option, time), () -> draft.keep(option));
            case "cwd", "wd" -> {
                inDirectory = true;
                draft.set(Part.DIRECTORY, option, spec -> value.isEmpty() ? spec : spec.withDirectory(Path.of(value)));
            }
            case "i" -> file(Part.STDIN, option);
            case "o" -> file(Part.STDOUT, option);
            case "e" -> file(Part.STDERR, option);
            case "j" -> draft.joinOutput(option.yes());
            case "S" -> draft.shell(option.part(withoutHost(value)));
            case "V" -> draft.passEnvironment(true);
            case "v" -> option.items().forEach(draft::variable);
            case "M" -> addresses.add(option);
            case "m" -> {
                events.addAll(option.mailLetters("beasn,"));
                mailOptions.add(option);
                if (value.contains("s")) {
                    draft.note(
                            option,
                            JobScript.Kind.CHANGED,
                            "sends no mail on suspension, except on Grid Engine without -M");
                }
            }
            case "w" -> {
                // Refusing a job that cannot run is what jqsub asks for anyway.
                if (value.matches("[vp]")) {
                    draft.leaveOut(option);
                } else if (!value.equals("e")) {
                    draft.keep(option);
                }
            }
            case "terse", "verify", "help", "sync", "b", "shell", "C", "@" -> draft.leaveOut(option);
            default -> draft.keep(option);
        }
    }

    /** Grid Engine turns a range round that runs backwards. */
    private void array(Option option) {
        Matcher range = option.matching(RANGE, "a range of tasks, first[-last[:step]]");
        int first = (int) Option.group(range, 1);
        int last = range.group(2) == null ? first : (int) Option.group(range, 2);
        int step = range.group(3) == null ? 1 : (int) Option.group(range, 3);
        if (Math.min(first, last) == 0) {
            throw option.expected("task numbers from 1");
        }
        draft.set(Part.ARRAY, option, spec -> spec.asArray(Math.min(first, last), Math.max(first, last), step));
        draft.indexRange(Math.max(first, last), step);
    }

    /** A name that ends in a slash is a directory, in which the file gets its default name. */
    private void file(Part part, Option option) {
        String name = option.part(withoutHost(option.value()))
                .expanded(GridEngineScripts.PLACEHOLDERS)
                .replaceFirst("^~/", "{home}/");
        draft.file(part, option, name.endsWith("/") ? name + "{name}." + option.name() + "{id}" : name);
    }

    static String withoutHost(String paths) {
        String first = Splitter.on(',').split(paths).iterator().next();
        return first.substring(first.indexOf(':') + 1);
    }
}
