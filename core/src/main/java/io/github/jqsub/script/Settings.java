package io.github.jqsub.script;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Line;
import io.github.jqsub.spi.script.Meaning;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a dialect has read from one script. */
final class Settings implements Draft {
    /** One part's setting. */
    record Step(Option option, UnaryOperator<JobSpec> change) {
        JobSpec apply(JobSpec spec) {
            JobSpec[] changed = {spec};
            option.line().check(() -> changed[0] = change.apply(spec));
            return changed[0];
        }
    }

    /** A directive that stays as it is. One that restates a part of the request gives way to another site's spelling. */
    record Kept(Option option, boolean restates) {}

    private static final Pattern LAST_RANGE = Pattern.compile("(?<!\\d)(\\d{1,9}):(\\d{1,9})$");
    private static final Pattern FOLDER = Pattern.compile("(.*/)?([^/.]+|\\.\\.?)");
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_]\\w*");

    /** Whether the dialect takes an array as {@linkplain ScriptDialect#arrayIsOneRange one range}, and where that was written to end. */
    boolean isOneRange;

    private Optional<Integer> rangeEnd = Optional.empty();

    final Source source;
    final Map<Part, Step> steps = new EnumMap<>(Part.class);
    final Map<Part, FileName> files = new EnumMap<>(Part.class);
    final Map<String, String> environment = new LinkedHashMap<>();
    final List<Kept> kept = new ArrayList<>();
    final BitSet borrowed = new BitSet();
    final List<Option> approximate = new ArrayList<>();

    /** The options that have replaced others, by those. */
    final Map<Option, Option> replacing = new LinkedHashMap<>();

    final List<JobScript.Note> notes = new ArrayList<>();
    final Map<Aspect, List<String>> aspects = new EnumMap<>(Aspect.class);
    Optional<Boolean> passesEnvironment = Optional.empty();
    boolean joinsOutput;
    boolean statesAllCpus;
    boolean holdsMemoryInChunks;
    final List<Option> ownMail = new ArrayList<>();
    Set<Mail.Event> ownMailEvents = Set.of();
    private Optional<Integer> indexStep = Optional.empty();
    Optional<Option> shell = Optional.empty();
    Optional<Line> commands = Optional.empty();

    Settings(Source source) {
        this.source = source;
    }

    @Override
    public void set(Part part, Option option, UnaryOperator<JobSpec> change) {
        Step earlier = steps.put(part, new Step(option, change));
        supersede(earlier == null ? null : earlier.option(), option);
    }

    @Override
    public void supersede(@Nullable Option earlier, Option later) {
        if (earlier != null && !earlier.text().equals(later.text())) {
            replacing.put(earlier, later);
            ignored(earlier, "line " + later.line().number() + " replaces it");
        }
    }

    @Override
    public void request(Part part, Option option, UnaryOperator<ResourceRequest> change) {
        set(part, option, spec -> spec.withResources(change.apply(spec.resources())));
    }

    @Override
    public void cpus(Option option, ResourceRequest request) {
        set(Part.CPUS, option, spec -> spec.withResources(request));
    }

    @Override
    public void statesAllCpus() {
        statesAllCpus = true;
    }

    @Override
    public void holdsMemoryInChunks() {
        holdsMemoryInChunks = true;
    }

    @Override
    public ResourceRequest resources() {
        JobSpec spec = JobSpec.shell(":");
        for (Step step :
                Maps.filterKeys(steps, part -> part.compareTo(Part.GPUS) <= 0).values()) {
            spec = step.apply(spec);
        }
        return spec.resources();
    }

    @Override
    public void warning(Option option, Duration before) {
        if (resources().wallTime().filter(limit -> limit.compareTo(before) > 0).isPresent()) {
            set(Part.WARNING, option, spec -> spec.withWarningBefore(before));
        } else {
            keep(option);
        }
    }

    @Override
    public void indexRange(int end, int step) {
        rangeEnd = Optional.of(end);
        indexStep = Optional.of(step);
    }

    /** Returns what a variable of the script's dialect holds for this job. */
    @Nullable
    Meaning meaningIn(JobSpec spec, @Nullable Meaning meaning) {
        return meaning == Meaning.JOB_ID && isOneRange && spec.array().isPresent() ? Meaning.ARRAY_ID : meaning;
    }

    /** Returns a variable's value where the script settles it. */
    Optional<String> valueOf(Meaning meaning, JobSpec spec) {
        return (meaning == Meaning.INDEX_STEP
                        ? indexStep
                        : meaning == Meaning.LAST_INDEX ? rangeEnd : Optional.<Integer>empty())
                .map(String::valueOf)
                .or(() -> Meanings.valueIn(meaning, spec));
    }

    @Override
    public void array(Option option) {
        List<String> parts = Splitter.on('%').limit(2).splitToList(option.value());
        set(Part.ARRAY, option, spec -> spec.asArray(Indices.parse(parts.get(0))));
        Matcher last = LAST_RANGE.matcher(parts.get(0));
        boolean hasStep = last.find();
        indexStep = Optional.of(hasStep ? Integer.parseInt(last.group(2)) : 1);
        rangeEnd = hasStep && isOneRange && !parts.get(0).contains(",")
                ? Optional.of(Integer.valueOf(last.group(1)))
                : Optional.empty();
        if (parts.size() > 1) {
            int tasks = option.part(parts.get(1)).number(0);
            set(Part.THROTTLE, option, spec -> tasks == 0 ? spec : spec.withThrottle(tasks));
        }
    }

    @Override
    public void startTime(Option option, LocalDateTime time) {
        set(
                Part.START_TIME,
                option,
                spec -> spec.withStartTime(time.atZone(ZoneId.systemDefault()).toInstant()));
    }

    @Override
    public void mail(Optional<Option> address, Set<Mail.Event> events, List<Option> when) {
        if (address.isPresent() && !events.isEmpty() && isAddress(address.get().value())) {
            String to = address.get().value();
            set(Part.MAIL, address.get(), spec -> spec.withMail(to, events.toArray(Mail.Event[]::new)));
        } else if (!events.isEmpty()) {
            address.ifPresent(this::keep);
            when.forEach(this::keep);
            if (address.isEmpty()) {
                ownMail.addAll(when);
                ownMailEvents = events;
            }
        }
    }

    private static boolean isAddress(String text) {
        try {
            return new Mail(text, Set.of(Mail.Event.END)).address().equals(text);
        } catch (IllegalArgumentException notOneAddress) {
            return false;
        }
    }

    @Override
    public void file(Part part, Option option, String pattern) {
        if (pattern.isEmpty() || pattern.length() > 4096) {
            throw option.expected("a file name of 1 to 4096 characters");
        }
        FileName earlier = files.put(part, new FileName(option, pattern));
        supersede(earlier == null ? null : earlier.option(), option);
    }

    @Override
    public void joinOutput(boolean joins) {
        joinsOutput = joins;
    }

    boolean isJoined() {
        FileName out = files.get(Part.STDOUT);
        FileName err = files.get(Part.STDERR);
        return joinsOutput
                || (out != null && err != null && out.pattern().equals(err.pattern()) && !mayBeFolder(out.pattern()));
    }

    /** A scheduler that takes a folder for a log puts a file for each stream there. */
    private boolean mayBeFolder(String name) {
        return aspects.getOrDefault(Aspect.OUTPUT, List.of()).size() > 1
                && !name.startsWith("/dev/")
                && FOLDER.matcher(name).matches();
    }

    @Override
    public void variable(Option item) {
        if (!VARIABLE.matcher(item.name()).matches()) {
            throw item.expected("variables of the form NAME or NAME=value");
        }
        if (item.assigns()) {
            item.line().check(() -> JobSpec.shell(":").withEnvironment(item.name(), item.value()));
            environment.put(item.name(), item.value());
        } else {
            passEnvironment(true);
        }
    }

    @Override
    public void passEnvironment(boolean passes) {
        passesEnvironment = Optional.of(passes);
    }

    @Override
    public void shell(Option option) {
        shell = Optional.of(option);
    }

    @Override
    public boolean namesInterpreter() {
        return source.interpreter().isPresent();
    }

    @Override
    public void commands(Option option, String text) {
        commands = Optional.of(option.line().with(text));
    }

    @Override
    public boolean startsRanks() {
        return source.startsRanks();
    }

    @Override
    public void startsAtHome() {
        origin(Aspect.STARTS_AT_HOME);
        if (!steps.containsKey(Part.DIRECTORY) && !source.changesDirectory()) {
            notes.add(new JobScript.Note(
                    1,
                    JobScript.Kind.CHANGED,
                    "on another scheduler the job runs where it is submitted, not in the home directory"));
        }
    }

    @Override
    public void origin(Aspect aspect, String... texts) {
        Collections.addAll(aspects.computeIfAbsent(aspect, unused -> new ArrayList<>()), texts);
    }

    @Override
    public void dependency(Option option) {
        keep(option);
        origin(Aspect.DEPENDENCIES, option.text());
    }

    @Override
    public void keep(Option option) {
        kept.add(new Kept(option, false));
    }

    @Override
    public void keepSpelling(Option option) {
        kept.add(new Kept(option, true));
    }

    @Override
    public void approximates(Option option) {
        approximate.add(option);
    }

    @Override
    public List<Line> borrow(String prefix) {
        List<Line> lines = source.lines.stream()
                .filter(line -> line.text().startsWith(prefix))
                .map(line -> line.with(line.text().substring(prefix.length()).strip()))
                .toList();
        lines.forEach(line -> borrowed.set(line.number()));
        return lines;
    }

    @Override
    public void leaveOut(Option option) {
        note(option, JobScript.Kind.NO_COUNTERPART, "is left out: it steers the submit command, not the job");
    }

    @Override
    public void ignored(Option option, String why) {
        note(option, JobScript.Kind.IGNORED, "is ignored: " + why);
    }

    @Override
    public void note(Option option, JobScript.Kind kind, String remark) {
        notes.add(noteOn(option, kind, remark));
    }

    static JobScript.Note noteOn(Option option, JobScript.Kind kind, String remark) {
        return new JobScript.Note(
                option.line().number(), kind, Ascii.truncate(option.text(), 200, "...") + " " + remark);
    }
}
