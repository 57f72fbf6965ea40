package io.github.jqsub.loadleveler;

import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.github.jqsub.api.SchedulerUnavailableException;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Asks {@code llq} and {@code llsummary} about steps, and tells an empty answer from a failed one. */
final class Queries {
    private static final String NO_JOBS = "no job status to report";
    private static final Pattern MESSAGE = Pattern.compile("\\b25\\d\\d-\\d{3} ");
    private static final Pattern NO_CONTACT = Pattern.compile("\\b2539-\\d{3}\\b");

    /** {@code llsummary} takes one job; beyond this many, reading all of the user's history is gentler. */
    private static final int MOST_SINGLE_SUMMARIES = 3;

    private final Transport transport;

    Queries(Transport transport) {
        this.transport = transport;
    }

    /** Returns a command that answers in English, with dates in the C locale. */
    static Command command(String... words) {
        return Command.of(words).withVariable("LC_ALL", "C");
    }

    /** Returns whether a command reports that it could not talk to a daemon. */
    static boolean lostContact(CommandResult result) {
        return NO_CONTACT.matcher(result.words()).find();
    }

    List<Step> ofEveryone() {
        return llq(command("llq", "-r").withArguments(Steps.FIELDS));
    }

    List<Step> ofUser(String user) {
        return llq(command("llq", "-u", user, "-r").withArguments(Steps.FIELDS));
    }

    /** Returns what the queue says of these jobs, each under the caller's spelling of its id. */
    List<Observation> live(Set<String> jobs, boolean anyOwner) {
        List<Step> steps = among(
                jobs,
                anyOwner ? byId(command("llq", "-r").withArguments(Steps.FIELDS), jobs) : ofUser(transport.user()));
        List<String> killed = steps.stream()
                .filter(Step::mayHaveTimedOut)
                .map(step -> Ids.format(step.id()))
                .toList();
        Map<NativeId, Step> details = new HashMap<>();
        among(jobs, byId(command("llq", "-l"), killed)).forEach(step -> details.put(step.id(), step));
        // A killed step without details left the queue meanwhile, and only the history can tell why it was killed.
        return Steps.observe(steps.stream()
                .filter(step -> !step.mayHaveTimedOut() || details.containsKey(step.id()))
                .map(step -> details.getOrDefault(step.id(), step))
                .toList());
    }

    /** Returns what the accounting says of these jobs; empty if this user can read none. */
    Optional<List<Observation>> history(Set<String> jobs) {
        if (!transport.has("llsummary")) {
            return Optional.empty();
        }
        Command ofUser = command("llsummary", "-u", transport.user());
        List<Command> commands = jobs.size() > MOST_SINGLE_SUMMARIES
                ? List.of(ofUser.withArguments("-l"))
                : jobs.stream()
                        .map(job -> command("llsummary", "-l", "-j", job))
                        .toList();
        List<Step> steps = new ArrayList<>();
        for (Command command : commands) {
            CommandResult result = summary(command);
            // A failure may mean just that the job is not there yet; the user's totals tell.
            if (!result.succeeded() && !summary(ofUser).succeeded()) {
                return Optional.empty();
            }
            steps.addAll(Steps.read(result.stdout(), transport.zone()));
        }
        return Optional.of(Steps.observe(among(jobs, steps)));
    }

    private CommandResult summary(Command command) {
        CommandResult result = transport.run(command);
        if (result.wasCutShort() || (!result.succeeded() && lostContact(result))) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        return result;
    }

    private List<Step> byId(Command llq, Collection<String> ids) {
        return Command.batches(ids).stream()
                .flatMap(batch -> llq(llq.withArguments(batch)).stream())
                .toList();
    }

    private List<Step> llq(Command command) {
        CommandResult result = transport.run(command);
        List<Step> steps = Steps.read(result.stdout(), transport.zone());
        String words = steps.isEmpty() ? result.words() : "";
        boolean complete = words.contains(NO_JOBS)
                ? !result.wasCutShort() && !MESSAGE.matcher(words).find()
                : result.succeeded() && words.isEmpty();
        if (!complete) {
            throw result.failure(SchedulerUnavailableException::new);
        }
        return steps;
    }

    /** Keeps the steps of these jobs, and spells their ids as the caller does. */
    private static List<Step> among(Set<String> jobs, List<Step> steps) {
        ListMultimap<String, String> spellings = Multimaps.index(jobs, Ids::key);
        List<Step> found = new ArrayList<>();
        for (Step step : steps) {
            String job = step.id().job();
            for (String spelling : Iterables.concat(spellings.get(Ids.key(job)), spellings.get(Ids.number(job)))) {
                found.add(step.of(spelling));
            }
        }
        return found;
    }
}
