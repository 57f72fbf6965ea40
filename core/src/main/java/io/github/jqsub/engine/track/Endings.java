package io.github.jqsub.engine.track;

import io.github.jqsub.api.Outcome;
import io.github.jqsub.engine.base.Lifetime;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.JobFiles;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.Effects;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.Results;
import io.github.jqsub.engine.state.SubmitEvents;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.engine.state.Verdict;
import io.github.jqsub.engine.track.Ending.Claim;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Carries out the ends that have been decided: it takes their claims, waits for their output, and explains them. */
public final class Endings {
    /** How much of a file's end is read for an explanation. */
    public static final int TAIL_BYTES = 1500;

    private final Settings settings;
    private final Lifetime lifetime;
    private final Spool spool;
    private final Journal journal;
    private final JobTable table;
    private final SubmitEvents events;
    private final Effects effects;
    private final Marks marks;
    private final Peers peers;
    private final Timeline timeline;
    private final ClusterFiles files;

    public Endings(
            Settings settings,
            Lifetime lifetime,
            Spool spool,
            Journal journal,
            JobTable table,
            SubmitEvents events,
            Effects effects,
            Marks marks,
            Peers peers) {
        this.settings = settings;
        this.lifetime = lifetime;
        this.spool = spool;
        this.journal = journal;
        this.table = table;
        this.events = events;
        this.effects = effects;
        this.marks = marks;
        this.peers = peers;
        timeline = settings.timeline();
        files = spool.files;
    }

    /** Ends those of the jobs that have not changed meanwhile, unless a claim or their output must be waited for. */
    void carryOut(List<Ending> endings) {
        finish(sealed(endings));
        journal.flushQuietly();
    }

    boolean isWithinGrace(Instant since, Instant now) {
        return now.isBefore(since.plus(settings.grace()));
    }

    /**
     * Takes the claims that these ends need, and returns the ends that stand. An exclusive creation goes to the file server,
     * so it settles what no look can.
     */
    private List<Ending> sealed(List<Ending> endings) {
        Map<List<Object>, Boolean> shared = new HashMap<>();
        List<Ending> standing = new ArrayList<>();
        for (Ending ending : endings) {
            boolean isNeeded = switch (ending.claim()) {
                case NONE -> false;
                case TO_BE_SURE, FROM_COPY -> true;
                case FROM_LIVE_PEER, FROM_ANY_PEER ->
                    shared.computeIfAbsent(List.of(ending.job().batch(), ending.claim()), key -> isShared(ending));
            };
            if (!isNeeded || seal(ending)) {
                standing.add(ending);
            }
        }
        return standing;
    }

    /** The driver that stored a batch has no journal there until it first submits. */
    private boolean isShared(Ending ending) {
        Batch batch = ending.job().batch();
        List<String> others = peers.of(batch);
        return ending.claim() == Claim.FROM_LIVE_PEER ? peers.anyMayLive(others) : !others.isEmpty() || !batch.isOwn();
    }

    private boolean seal(Ending ending) {
        TrackedJob job = ending.job();
        Marks.Sealing sealing =
                marks.seal(job.files().record(ending.attempt()), ending.end().outcome());
        // While a known copy could still run, the job has not ended. Without its batch, none can.
        boolean mustWait = sealing == Marks.Sealing.UNWRITABLE
                && ending.claim() == Claim.FROM_COPY
                && spool.has(job.batch().token());
        synchronized (table) {
            if (sealing != Marks.Sealing.DONE && !job.hasEnded() && job.version() == ending.version()) {
                table.learnt(job, job.evidence().withUnsealable(!mustWait));
                effects.readAgain(job, ending.announced());
                if (sealing == Marks.Sealing.UNWRITABLE) {
                    marks.sealLater(job, ending.attempt(), ending.end().outcome());
                }
            }
        }
        return sealing == Marks.Sealing.DONE;
    }

    /** Lets the caller see what the jobs wrote in their directories. Over SSH, a download does that for itself. */
    public void showFilesOf(Stream<TrackedJob> ended) {
        if (!settings.transport().isRemote() && !settings.isEmbedded()) {
            Set<String> folders = new LinkedHashSet<>();
            ended.forEach(job -> {
                folders.add(JobFiles.directory(
                        job.spec(),
                        job.batch().header().jobDirectory(),
                        job.batch().header().home()));
                if (job.spec().stdout().isPresent() || job.spec().stderr().isPresent()) {
                    folders.addAll(job.files().outputFolders());
                }
            });
            files.refresh(List.copyOf(folders));
        }
    }

    /** Ends the jobs whose output has arrived in full. */
    private void finish(List<Ending> endings) {
        Map<String, Long> sizes = new HashMap<>();
        Set<String> tails = new HashSet<>();
        Map<String, JobFiles> outputs = new HashMap<>();
        for (Ending ending : endings) {
            sizes.putAll(expectedSizes(ending));
            if (needsExplaining(ending)) {
                ending.log().ifPresent(tails::add);
                if (ending.record().start() != null) {
                    JobFiles names = ending.job().files();
                    outputs.put(names.output(false), names);
                    outputs.put(names.output(true), names);
                }
            }
        }
        showFilesOf(endings.stream()
                .filter(ending -> ending.record().start() != null)
                .map(Ending::job));
        Map<String, Long> actual = ask(sizes.keySet(), files::sizes);
        Map<String, String> texts = ask(tails, names -> files.tails(names, TAIL_BYTES));
        Map<String, LogFiles.Log> logs = LogFiles.read(settings, files, outputs);
        Instant now = timeline.now();
        synchronized (table) {
            for (Ending ending : endings) {
                TrackedJob job = ending.job();
                if (lifetime.isClosed()
                        || job.hasEnded()
                        || (job.version() != ending.version() && ending.record().exit() == null)
                        || job.attempt() != ending.attempt()
                        || !job.evidence().record().equals(ending.record())) {
                    continue;
                }
                boolean isShort = expectedSizes(ending).entrySet().stream()
                        .anyMatch(size -> actual.getOrDefault(size.getKey(), 0L) < size.getValue());
                if (isShort
                        && isWithinGrace(ending.announced(), now)
                        && ending.record()
                                .usage()
                                .endTime()
                                .filter(end -> isWithinGrace(end.plus(Settings.CLOCK_SKEW), timeline.calendar()))
                                .isPresent()) {
                    effects.readAgain(job, ending.announced());
                } else {
                    end(ending, texts, logs);
                }
            }
        }
    }

    private static <T> Map<String, T> ask(Set<String> names, Function<List<String>, List<T>> question) {
        Map<String, T> answers = new HashMap<>();
        if (!names.isEmpty()) {
            List<String> list = List.copyOf(names);
            Iterator<T> each = question.apply(list).iterator();
            list.forEach(name -> answers.put(name, each.next()));
        }
        return answers;
    }

    private Map<String, Long> expectedSizes(Ending ending) {
        ExitRecord.Exit exit = ending.record().exit();
        if (exit == null || exit.outSize() + exit.errSize() == 0 || settings.isEmbedded()) {
            return Map.of();
        }
        Map<String, Long> sizes = new HashMap<>();
        sizes.put(ending.job().files().output(false), exit.outSize());
        sizes.put(ending.job().files().output(true), exit.errSize());
        sizes.values().removeIf(size -> size == 0);
        return sizes;
    }

    private static boolean needsExplaining(Ending ending) {
        Outcome outcome = ending.end().outcome();
        return !ending.job().isForeign()
                && outcome != Outcome.SUCCEEDED
                && (ending.record().start() != null
                        || outcome == Outcome.FAILED
                        || ending.claim() == Claim.TO_BE_SURE
                        || outcome == Outcome.LOST);
    }

    private void end(Ending ending, Map<String, String> tails, Map<String, LogFiles.Log> logs) {
        TrackedJob job = ending.job();
        Verdict.End end = ending.end();
        StringBuilder details = new StringBuilder();
        Observation seen = job.evidence().seen();
        if (seen != null && seen.parked() && !job.isForeign()) {
            table.tell(Action.CANCEL, job);
        }
        boolean atLimit = end.outcome() == Outcome.TIMED_OUT || end.outcome() == Outcome.OUT_OF_MEMORY;
        if (atLimit
                && seen != null
                && seen.outcome().equals(Optional.of(end.outcome()))
                && !seen.reason().isEmpty()) {
            details.append(" (").append(seen.reason()).append(")");
        }
        if (ending.claim() == Claim.TO_BE_SURE
                || (ending.record().sealed() != null && end.outcome() != Outcome.CANCELLED)) {
            details.append(". Its program did not run");
        }
        if (needsExplaining(ending)) {
            String log = ending.log().map(tails::get).orElse("");

            // A TERM that the caller did not ask for may have been sent for a limit.
            if (end.outcome() == Outcome.FAILED
                    || end.outcome() == Outcome.LOST
                    || (end.outcome() == Outcome.CANCELLED && !job.isCancelled())) {
                end = settings.adapter().outcomeInLog(log).map(end::as).orElse(end);
            }
            if (ending.record().start() == null && end.outcome() == Outcome.FAILED) {
                details.append(". It left no record in ")
                        .append(job.batch().header().directory())
                        .append("; the node must be able to write to that spool");
            }
            details.append(Results.quote("The scheduler's log", log));
            if (ending.record().start() != null) {
                details.append(new LogFiles(
                                logs.getOrDefault(job.files().output(false), LogFiles.Log.NONE),
                                logs.getOrDefault(job.files().output(true), LogFiles.Log.NONE))
                        .words(job, end.outcome()));
            }
        }
        ExitRecord.Start start = ending.record().start();
        if (job.phase() == Phase.SUBMITTING && start != null) {
            settings.adapter().parse(start.nativeId()).ifPresent(id -> table.ranAs(job, start, id));
        }
        ExitRecord.Next next = ending.record().next();
        if (next == null) {
            table.endAttempt(job, end, details.toString());
        } else {
            events.handedOver(
                    job,
                    end,
                    details.toString(),
                    next,
                    settings.adapter()
                            .nodeCommands()
                            .flatMap(commands -> next.answer().stream()
                                    .flatMap(line -> commands.jobIn(line).stream())
                                    .findFirst()));
        }
    }
}
