package io.github.jqsub.spi.script;

import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.transport.Shell;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.List;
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
public interface Draft {
    /** Sets a part. A change that throws {@link IllegalArgumentException} refuses the option's line. */
    void set(Part part, Option option, UnaryOperator<JobSpec> change);

    /** Points out that an earlier option, if there is one, gives way to a later one that differs from it. */
    void supersede(@Nullable Option earlier, Option later);

    /** Sets a part of the request. */
    void request(Part part, Option option, UnaryOperator<ResourceRequest> change);

    /** Sets the tasks, threads and nodes. */
    void cpus(Option option, ResourceRequest request);

    /** Tells that the directives fix the number of CPUs, and leave no part of it to other directives. */
    void statesAllCpus();

    /** Tells that jqsub writes this dialect's memory in the same directive as its CPUs. */
    void holdsMemoryInChunks();

    /** Returns the request as far as it has been set. */
    ResourceRequest resources();

    /** Asks for {@code SIGUSR1} before the wall time runs out. Without a longer wall time, the directive stays as it is. */
    void warning(Option option, Duration before);

    /** Gives the end and the step of an array's range as they were written, which its indices may not show. */
    void indexRange(int end, int step);

    /** Sets the indices from a list such as {@code 1-9:2,15}, which may end in a throttle such as {@code %4}. */
    void array(Option option);

    /** Sets the earliest start, in this machine's time zone. */
    void startTime(Option option, LocalDateTime time);

    /** Sets mail. Directives that name no single address or no event stay as they are. */
    void mail(Optional<Option> address, Set<Mail.Event> events, List<Option> when);

    /**
     * Sets the input, output or error file. In its name, {@code {index}}, {@code {id}}, {@code {array}} (the array's
     * id), {@code {name}}, {@code {user}}, {@code {home}} and {@code {host}} stand for what the scheduler fills in.
     */
    void file(Part part, Option option, String pattern);

    /** Says whether error output goes wherever the output goes. It also does if both name the same file. */
    void joinOutput(boolean joins);

    /** Takes an item {@code NAME=value}, which sets a variable, or {@code NAME}, which passes on the submitter's. */
    void variable(Option item);

    /** Says whether the job sees the submitter's variables, where the script or the scheduler's default says so. */
    void passEnvironment(boolean passes);

    /** Names the interpreter, in place of the script's first line. */
    void shell(Option option);

    /** Returns whether the script starts with {@code #!}. */
    boolean namesInterpreter();

    /** Runs this shell text in place of the script's own commands. */
    void commands(Option option, String text);

    /** Returns whether the script's commands start MPI ranks, for directives that leave open what the CPUs are for. */
    boolean startsRanks();

    /** Points out that the scheduler would start this job in the home directory, unless the script goes elsewhere. */
    void startsAtHome();

    /** Gives the script's origin an aspect, and adds texts to it. */
    void origin(Aspect aspect, String... texts);

    /** Returns a file's name as one shell word, in which each match of a pattern is replaced by shell text. */
    static String word(String name, Pattern placeholder, Function<MatchResult, String> shell) {
        StringBuilder word = new StringBuilder();
        int end = 0;
        for (Matcher found = placeholder.matcher(name); found.find(); end = found.end()) {
            word.append(Shell.quote(name.substring(end, found.start()))).append(shell.apply(found));
        }
        return word.append(Shell.quote(name.substring(end))).toString();
    }

    /** Keeps a directive that makes the job wait for others, so that a scheduler on which it does not apply refuses the script. */
    void dependency(Option option);

    /** Keeps a directive that only this dialect has, as a raw option. */
    void keep(Option option);

    /** Keeps a directive that says in the site's own words, and with more detail, what the request also says. */
    void keepSpelling(Option option);

    /** Tells that an option which sets a part means something only close to it, so that as a raw option it contradicts nothing. */
    void approximates(Option option);

    /** Returns the lines that start with another scheduler's prefix, without it, to a dialect whose submit command reads those too. */
    List<Line> borrow(String prefix);

    /** Leaves out an option that steers the submit command rather than the job. */
    void leaveOut(Option option);

    /** Points out an option that the scheduler would ignore. */
    void ignored(Option option, String why);

    /** Adds a note that goes on from the option's text. */
    void note(Option option, JobScript.Kind kind, String remark);

    /** Hands each option to a reader, and refuses the line of one whose value it complains of. */
    static void each(Iterable<Option> options, Consumer<Option> reader) {
        options.forEach(option -> option.line().check(() -> reader.accept(option)));
    }
}
