package io.github.jqsub.spi.script;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.transport.Shell;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Collects what a script's directives say, each with its line. Of two settings of one part, the later counts. */
public final class Draft {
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

    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_]\\w*");

    final Source source;
    final Map<Part, Step> steps = new EnumMap<>(Part.class);
    final Map<Part, FileName> files = new EnumMap<>(Part.class);
    final Map<String, String> environment = new LinkedHashMap<>();
    final List<Kept> kept = new ArrayList<>();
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

    Draft(Source source) {
        this.source = source;
    }

    /** Sets a part. A change that throws {@link IllegalArgumentException} refuses the option's line. */
    public void set(Part part, Option option, UnaryOperator<JobSpec> change) {
        Step earlier = steps.put(part, new Step(option, change));
        supersede(earlier == null ? null : earlier.option(), option);
    }

    /** Points out that an earlier option, if there is one, gives way to a later one that differs from it. */
    public void supersede(@Nullable Option earlier, Option later) {
        if (earlier != null && !earlier.text().equals(later.text())) {
            ignored(earlier, "line " + later.line().number() + " replaces it");
        }
    }

    /** Sets a part of the request. */
    public void request(Part part, Option option, UnaryOperator<ResourceRequest> change) {
        set(part, option, spec -> spec.withResources(change.apply(spec.resources())));
    }

    /** Sets the tasks, threads and nodes. */
    public void cpus(Option option, ResourceRequest request) {
        set(Part.CPUS, option, spec -> spec.withResources(request));
    }

    /** Tells that the directives fix the number of CPUs, and leave no part of it to other directives. */
    public void statesAllCpus() {
        statesAllCpus = true;
    }

    /** Tells that jqsub writes this dialect's memory in the same directive as its CPUs. */
    public void holdsMemoryInChunks() {
        holdsMemoryInChunks = true;
    }

    /** Returns the request as far as it has been set. */
    public ResourceRequest resources() {
        JobSpec spec = JobSpec.shell(":");
        for (Step step :
                Maps.filterKeys(steps, part -> part.compareTo(Part.GPUS) <= 0).values()) {
            spec = step.apply(spec);
        }
        return spec.resources();
    }

    /** Asks for {@code SIGUSR1} before the wall time runs out. Without a longer wall time, the directive stays as it is. */
    public void warning(Option option, Duration before) {
        if (resources().wallTime().filter(limit -> limit.compareTo(before) > 0).isPresent()) {
            set(Part.WARNING, option, spec -> spec.withWarningBefore(before));
        } else {
            keep(option);
        }
    }

    /** Gives the distance between indices, which an array of one task does not show. */
    public void indexStep(int step) {
        indexStep = Optional.of(step);
    }

    /** Returns a variable's value where the script settles it. */
    Optional<String> valueOf(Meaning meaning, JobSpec spec) {
        return indexStep
                .filter(unused -> meaning == Meaning.INDEX_STEP)
                .map(String::valueOf)
                .or(() -> meaning.valueIn(spec));
    }

    /** Sets the indices from a list such as {@code 1-9:2,15}, which may end in a throttle such as {@code %4}. */
    public void array(Option option) {
        List<String> parts = Splitter.on('%').limit(2).splitToList(option.value());
        set(Part.ARRAY, option, spec -> spec.asArray(Indices.parse(parts.get(0))));
        if (parts.size() > 1) {
            int tasks = option.part(parts.get(1)).number(0);
            set(Part.THROTTLE, option, spec -> tasks == 0 ? spec : spec.withThrottle(tasks));
        }
    }

    /** Sets the earliest start, in this machine's time zone. */
    public void startTime(Option option, LocalDateTime time) {
        set(
                Part.START_TIME,
                option,
                spec -> spec.withStartTime(time.atZone(ZoneId.systemDefault()).toInstant()));
    }

    /** Sets mail. Directives that name no single address or no event stay as they are. */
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

    /**
     * Sets the input, output or error file. In its name, {@code {index}}, {@code {id}}, {@code {array}} (the array's
     * id), {@code {name}}, {@code {user}}, {@code {home}} and {@code {host}} stand for what the scheduler fills in.
     */
    public void file(Part part, Option option, String pattern) {
        if (pattern.isEmpty() || pattern.length() > 4096) {
            throw option.expected("a file name of 1 to 4096 characters");
        }
        FileName earlier = files.put(part, new FileName(option, pattern));
        supersede(earlier == null ? null : earlier.option(), option);
    }

    /** Says whether error output goes wherever the output goes. It also does if both name the same file. */
    public void joinOutput(boolean joins) {
        joinsOutput = joins;
    }

    boolean isJoined() {
        FileName out = files.get(Part.STDOUT);
        FileName err = files.get(Part.STDERR);
        return joinsOutput || (out != null && err != null && out.pattern().equals(err.pattern()));
    }

    /** Takes an item {@code NAME=value}, which sets a variable, or {@code NAME}, which passes on the submitter's. */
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

    /** Says whether the job sees the submitter's variables, where the script or the scheduler's default says so. */
    public void passEnvironment(boolean passes) {
        passesEnvironment = Optional.of(passes);
    }

    /** Names the interpreter, in place of the script's first line. */
    public void shell(Option option) {
        shell = Optional.of(option);
    }

    /** Returns whether the script starts with {@code #!}. */
    public boolean namesInterpreter() {
        return source.interpreter().isPresent();
    }

    /** Runs this shell text in place of the script's own commands. */
    public void commands(Option option, String text) {
        commands = Optional.of(option.line().with(text));
    }

    /** Returns whether the script's commands start MPI ranks, for directives that leave open what the CPUs are for. */
    public boolean startsRanks() {
        return source.startsRanks();
    }

    /** Points out that the scheduler would start this job in the home directory, unless the script goes elsewhere. */
    public void startsAtHome() {
        origin(Aspect.STARTS_AT_HOME);
        if (!steps.containsKey(Part.DIRECTORY) && !source.changesDirectory()) {
            notes.add(new JobScript.Note(
                    1,
                    JobScript.Kind.CHANGED,
                    "on another scheduler the job runs where it is submitted, not in the home directory"));
        }
    }

    /** Gives the script's origin an aspect, and adds texts to it. */
    public void origin(Aspect aspect, String... texts) {
        Collections.addAll(aspects.computeIfAbsent(aspect, unused -> new ArrayList<>()), texts);
    }

    /** Returns a file's name as one shell word, in which each match of a pattern is replaced by shell text. */
    public static String word(String name, Pattern placeholder, Function<MatchResult, String> shell) {
        StringBuilder word = new StringBuilder();
        int end = 0;
        for (Matcher found = placeholder.matcher(name); found.find(); end = found.end()) {
            word.append(Shell.quote(name.substring(end, found.start()))).append(shell.apply(found));
        }
        return word.append(Shell.quote(name.substring(end))).toString();
    }

    /** Keeps a directive that makes the job wait for others, so that a scheduler on which it does not apply refuses the script. */
    public void dependency(Option option) {
        keep(option);
        origin(Aspect.DEPENDENCIES, option.text());
    }

    /** Keeps a directive that only this dialect has, as a raw option. */
    public void keep(Option option) {
        kept.add(new Kept(option, false));
    }

    /** Keeps a directive that says in the site's own words, and with more detail, what the request also says. */
    public void keepSpelling(Option option) {
        kept.add(new Kept(option, true));
    }

    /** Leaves out an option that steers the submit command rather than the job. */
    public void leaveOut(Option option) {
        note(option, JobScript.Kind.NO_COUNTERPART, "is left out: it steers the submit command, not the job");
    }

    /** Points out an option that the scheduler would ignore. */
    public void ignored(Option option, String why) {
        note(option, JobScript.Kind.IGNORED, "is ignored: " + why);
    }

    /** Adds a note that goes on from the option's text. */
    public void note(Option option, JobScript.Kind kind, String remark) {
        notes.add(noteOn(option, kind, remark));
    }

    static JobScript.Note noteOn(Option option, JobScript.Kind kind, String remark) {
        return new JobScript.Note(
                option.line().number(), kind, Ascii.truncate(option.text(), 200, "...") + " " + remark);
    }

    /** Hands each option to a reader, and refuses the line of one whose value it complains of. */
    public static void each(Iterable<Option> options, Consumer<Option> reader) {
        options.forEach(option -> option.line().check(() -> reader.accept(option)));
    }
}
