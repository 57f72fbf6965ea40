package io.github.jqsub.lsf;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the {@code #BSUB} lines of one script. */
final class BsubReader {
    private static final Pattern NAME = Pattern.compile("([^\\[]*+)(?:\\[([\\d,:\\s-]++)](%\\d++)?)?");
    private static final Pattern DATE = Pattern.compile("(\\d{4}):(\\d\\d?):(\\d\\d?):(\\d\\d?):(\\d\\d?)");
    private static final Pattern PLACEHOLDER = Pattern.compile("%[JI]");

    private final Draft draft;
    private final BsubResources resources;
    private final Map<Part, Option> files = new EnumMap<>(Part.class);
    private final Set<Mail.Event> events = EnumSet.noneOf(Mail.Event.class);
    private final List<Option> mailOptions = new ArrayList<>();
    private Optional<Option> address = Optional.empty();
    private boolean isArray;

    BsubReader(Draft draft) {
        this.draft = draft;
        resources = new BsubResources(draft);
    }

    void read(List<Line> directives) {
        draft.passEnvironment(true);
        for (Line line : directives) {
            if (line.text().startsWith("-")) {
                Draft.each(Options.of(line), this::read);
            } else if (!line.text().isBlank()) {
                draft.ignored(
                        new Option(line, "", "", line.text()),
                        "bsub skips a line that does not go on with a plain hyphen");
            }
        }
        resources.finish();
        files.forEach(this::file);
        draft.joinOutput(!files.containsKey(Part.STDERR));
        draft.mail(address, events, mailOptions);
        if (events.isEmpty()) {
            address.ifPresent(draft::keep);
        }
        draft.origin(Aspect.DIRECTIVES);
        draft.origin(Aspect.VARIABLES, Commands.RESTORE, "export LS_SUBCWD=\"$jq_submitted\"");
    }

    private void read(Option option) {
        String value = option.value();
        switch (option.name()) {
            case "J" -> name(option);
            case "q" -> {
                if (value.strip().contains(" ")) {
                    draft.keep(option);
                } else {
                    draft.set(Part.QUEUE, option, spec -> spec.withQueue(value.strip()));
                }
            }
            case "P" -> draft.set(Part.ACCOUNT, option, spec -> spec.withAccount(value));
            case "H" -> draft.set(Part.HOLD, option, JobSpec::withHold);
            case "r" -> draft.set(Part.RERUN, option, JobSpec::asRerunnable);
            case "rn" -> draft.set(Part.RERUN, option, spec -> spec);
            case "w" -> draft.dependency(option);
            case "b" -> begin(option);
            case "cwd" -> {
                if (value.contains("%")) {
                    throw option.expected("a directory without placeholders, which jqsub must know before it submits");
                }
                draft.set(Part.DIRECTORY, option, spec -> spec.withDirectory(Path.of(value)));
            }
            case "i", "is" -> draft.supersede(files.put(Part.STDIN, option), option);
            case "o", "oo" -> draft.supersede(files.put(Part.STDOUT, option), option);
            case "e", "eo" -> draft.supersede(files.put(Part.STDERR, option), option);
            case "u" -> address = Optional.of(option);
            case "B" -> mail(option, Mail.Event.BEGIN);
            case "N" -> mail(option, Mail.Event.END, Mail.Event.FAIL);
            case "Ne" -> mail(option, Mail.Event.FAIL);
            case "env", "L" -> {
                draft.keep(option);
                draft.origin(Aspect.INHERITS_NOTHING);
            }
            case "n", "R", "x", "gpu", "M", "W", "c" -> resources.add(option);
            case "K", "h", "V", "pack", "I", "Ip", "Is", "IS", "ISp", "ISs", "IX" -> draft.leaveOut(option);
            default -> {
                if (!Options.isKnown(option)) {
                    throw option.line().refuse("unknown option -" + option.name());
                }
                draft.keep(option);
            }
        }
    }

    private void mail(Option option, Mail.Event... about) {
        mailOptions.add(option);
        Collections.addAll(events, about);
    }

    private void name(Option option) {
        Matcher parts = option.matching(NAME, "a name, or name[indices]%limit");
        String name = parts.group(1);
        draft.set(Part.NAME, option, spec -> name.isBlank() ? spec : spec.withName(name));
        if (parts.group(2) != null) {
            String indices = CharMatcher.whitespace().removeFrom(parts.group(2));
            if (Indices.parse(indices).get(0) == 0) {
                throw option.expected("indices from 1");
            }
            isArray = true;
            draft.array(option.part(indices + Strings.nullToEmpty(parts.group(3))));
        }
    }

    /** A time without a year depends on the day of submission. */
    private void begin(Option option) {
        if (DATE.matcher(option.value()).matches()) {
            draft.startTime(
                    option,
                    LocalDateTime.parse(option.value(), DateTimeFormatter.ofPattern("uuuu:M:d:H:m", Locale.ROOT)));
        } else {
            draft.keep(option);
        }
    }

    /** In a directory, the file is named after the job's id. */
    private void file(Part part, Option option) {
        String ending = part == Part.STDOUT ? ".out" : ".err";
        String name = option.value().endsWith("/") ? option.value() + "%J" + ending : option.value();
        draft.file(
                part,
                option,
                name.replace("%J", isArray ? "{array}" : "{id}").replace("%I", isArray ? "{index}" : "0"));
        String word = Draft.word(
                name, PLACEHOLDER, found -> found.group().equals("%J") ? "\"$LSB_JOBID\"" : "\"${JQSUB_INDEX:-0}\"");
        if (part == Part.STDIN) {
            draft.origin(Aspect.INPUT, word);
            return;
        }
        draft.origin(part == Part.STDOUT ? Aspect.OUTPUT : Aspect.ERROR, word, "\"$LSB_JOBID\"" + ending);
        if (option.name().length() == 1) {
            draft.origin(part == Part.STDOUT ? Aspect.APPENDS_OUTPUT : Aspect.APPENDS_ERROR);
        }
    }
}
