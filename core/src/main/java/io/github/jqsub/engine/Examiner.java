package io.github.jqsub.engine;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.JobState;
import io.github.jqsub.api.JobStatus;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads jobs' records, has them judged, and ends the jobs with their explanations. Any thread may call it. */
final class Examiner {
    private static final int AT_ONCE = 1000;
    private static final int MAX_BOUNCES = 3;
    static final int TAIL_BYTES = 1500;
    private static final int TAIL_LINES = 10;

    private final Engine engine;
    private final Ledger ledger;
    private final ClusterFiles files;
    /** Why the claim of an attempt that has no record must be taken before the attempt ends. */
    private enum Claim {
        /** It need not be. */
        NONE,
        /** The attempt will be called lost or be run again, so it must be certain that it did not run. */
        TO_BE_SURE,
        /** It was cancelled, and a submission that is in doubt may hold a copy. */
        FROM_COPY,
        /** It was cancelled in the queue, and a driver that is still running may have submitted it too. */
        FROM_LIVE_PEER,
        /** It was cancelled before this driver submitted it, and any other driver may have done so. */
        FROM_ANY_PEER
    }

    /** A job whose end is decided, as it was at that moment. */
    private record Ending(
            Run run,
            int version,
            int attempt,
            Verdict.End end,
            ExitRecord record,
            Instant announced,
            Optional<String> log,
            Claim claim) {}

    Examiner(Engine engine) {
        this.engine = engine;
        this.ledger = engine.ledger;
        this.files = engine.spool.files;
    }

    /** Brings these jobs up to date with their records. */
    void examine(Collection<Run> runs) {
        hearPeers(runs);
        for (List<Run> some : Iterables.partition(runs, AT_ONCE)) {
            finish(sealed(judge(some)));
            engine.journal.flushQuietly();
        }
        writeDown();
    }

    /** A job that has left the queue without success may have been cancelled by another driver. */
    private void hearPeers(Collection<Run> runs) {
        Set<Batch> batches;
        synchronized (ledger) {
            batches = runs.stream()
                    .filter(run -> !run.isForeign()
                            && !run.cancelled
                            && run.evidence != null
                            && run.evidence.goneSince != null
                            && !run.evidence.outcome().equals(Optional.of(Outcome.SUCCEEDED)))
                    .map(Run::batch)
                    .collect(toImmutableSet());
        }
        batches.forEach(engine.peers::hear);
    }

    /** Ends jobs that were cancelled before they were submitted. Their records are read only if they turn out to have any. */
    void endUnsent(List<Run> runs) {
        for (List<Run> some : Lists.partition(runs, AT_ONCE)) {
            List<Ending> endings;
            synchronized (ledger) {
                endings = some.stream()
                        .filter(run -> !run.hasEnded())
                        .flatMap(run -> act(run, engine.timeline.now()).stream())
                        .toList();
            }
            finish(sealed(endings));
            engine.journal.flushQuietly();
        }
    }

    /** Ends those of a batch's jobs that nobody follows whose records leave no doubt and call for no retry. */
    void readUnfollowed(Batch batch) {
        if (batch.farm != null) {
            batch.farm.readUnfollowed();
            return;
        }
        List<Run> unfollowed;
        synchronized (ledger) {
            unfollowed = Group.runs(batch.jobs).stream()
                    .filter(run -> !run.hasEnded() && !ledger.live.contains(run))
                    .toList();
        }
        examine(unfollowed);
    }

    private List<Ending> judge(List<Run> runs) {
        Map<Run, String> names = new LinkedHashMap<>();
        synchronized (ledger) {
            runs.stream()
                    .filter(run -> !run.hasEnded() && !run.isForeign())
                    .forEach(run -> names.put(run, run.recordFile()));
        }
        Instant now = engine.timeline.now();
        Iterator<Optional<String>> texts =
                files.read(List.copyOf(names.values())).iterator();
        Map<Run, ExitRecord> records = new HashMap<>();
        Set<Run> torn = new HashSet<>();
        names.keySet()
                .forEach(run -> texts.next().ifPresent(text -> {
                    ExitRecord record = ExitRecord.parse(text);
                    records.put(run, record);
                    if (!text.isEmpty() && record.equals(ExitRecord.NONE)) {
                        torn.add(run);
                    }
                }));
        List<Ending> endings = new ArrayList<>();
        synchronized (ledger) {
            for (Run run : runs) {
                if (ledger.isClosed()
                        || run.hasEnded()
                        || (!run.isForeign() && !run.recordFile().equals(names.get(run)))) {
                    continue;
                }
                ExitRecord record = records.get(run);
                if (record != null) {
                    take(run, record);
                }
                // What the scheduler said after the files were read is judged when they have been read again.
                Evidence evidence = run.evidence;
                if (evidence != null) {
                    evidence.isRecordSpoilt = torn.contains(run) || (record == null && evidence.record.start() != null);
                }
                if ((evidence != null || run.cancelled)
                        && (evidence == null || evidence.goneSince == null || !evidence.goneSince.isAfter(now))) {
                    act(run, now).ifPresent(endings::add);
                }
            }
        }
        return endings;
    }

    /** Takes in a record, and from then on follows the copy that holds the claim. */
    private void take(Run run, ExitRecord record) {
        Evidence evidence = run.evidence();
        ExitRecord.Start start = record.start();
        boolean isNew = start != null && !start.equals(evidence.record.start());
        if (isNew || record.exit() != null || evidence.record.start() == null) {
            evidence.record = record;
        }
        if (start == null || !isNew || !ledger.live.contains(run)) {
            return;
        }
        Allocation own = run.allocation;
        if (run.phase == Run.Phase.IN_FLIGHT
                && run.doubted.get(run.doubted.size() - 1).token.equals(start.token())) {
            run.version++;
        } else if (own == null || !own.token.equals(start.token())) {
            follow(run, start);
        }
        if (evidence.goneSince == null) {
            run.version++;
            ledger.setStatus(run, JobStatus.of(JobState.RUNNING));
        }
    }

    private void follow(Run run, ExitRecord.Start start) {
        engine.adapter.parse(start.nativeId()).ifPresent(id -> {
            if (run.allocation != null) {
                engine.controls.later(Action.CANCEL, run);
                run.doubted = Ledger.plus(run.doubted, run.allocation);
            }
            ledger.assign(run, claimant(run, start, id), Allocation.keyOf(id));
            Evidence evidence = run.evidence();
            evidence.seen = null;
            evidence.goneSince = null;
            engine.tracker.follow();
            engine.poller.confirm(run);
            if (run.cancelled) {
                engine.controls.later(Action.CANCEL, run);
            }
        });
    }

    private static Allocation claimant(Run run, ExitRecord.Start start, NativeId id) {
        Optional<Allocation> doubted = run.doubted.stream()
                .filter(it -> it.token.equals(start.token()))
                .findAny();
        Allocation claimant =
                Allocation.known(id, start.token(), doubted.map(it -> it.time).orElse(start.time()));
        claimant.name = doubted.map(it -> it.name).orElse("");
        return claimant;
    }

    private Optional<Ending> act(Run run, Instant now) {
        Evidence evidence = run.evidence();
        Allocation allocation = run.allocation;
        Optional<Duration> wallTime = run.placed != null
                ? run.placed.request().placement().wallTime()
                : run.spec().flatMap(spec -> spec.resources().wallTime());
        Verdict verdict = new Judge(
                        evidence,
                        now,
                        engine.settings.grace(),
                        run.cancelled,
                        run.isForeign(),
                        engine.adapter.isEmbedded(),
                        wallTime,
                        run.spec()
                                .map(JobSpec::resources)
                                .flatMap(request -> request.cpuTime()
                                        .map(time -> time.multipliedBy(
                                                request.totalCpus().orElse(1)))),
                        engine.adapter.traits().limitSignals())
                .verdict();
        if (run.cancelled && run.isUnsent() && evidence.record.equals(ExitRecord.NONE)) {
            verdict = Verdict.End.of(Outcome.CANCELLED, "it was cancelled before it was submitted");
        }
        if (verdict instanceof Verdict.End end && end.outcome() == Outcome.LOST && mayHaveGoneWithParent(run)) {
            verdict = Verdict.Open.AWAIT_RECORD;
        }
        if (verdict == Verdict.Open.BOUNCED && !mayBounce(run)) {
            verdict = evidence.outcome().equals(Optional.of(Outcome.DEPENDENCY_FAILED))
                    ? Verdict.End.of(
                            Outcome.DEPENDENCY_FAILED,
                            "the scheduler removed it, since a job that it was told to wait for did not succeed")
                    : Verdict.End.of(
                            Outcome.FAILED, "it left the queue " + (run.bounces + 1) + " times without starting");
        }
        boolean followed = ledger.live.contains(run);
        if (verdict instanceof Verdict.End end) {
            if (!followed && run.original().retry().isPresent() && end.outcome() != Outcome.SUCCEEDED) {
                return Optional.empty();
            }
            evidence.announced = requireNonNullElse(evidence.announced, now);
            Optional<String> log = allocation == null || run.isForeign()
                    ? Optional.empty()
                    : Optional.of(run.batch().directory + "/"
                            + engine.adapter
                                    .traits()
                                    .logFile(
                                            allocation.token,
                                            allocation.idOf(run.task).task().stream()
                                                    .mapToObj(Integer::toString)
                                                    .findAny()));
            return Optional.of(new Ending(
                    run,
                    run.version,
                    run.attempt(),
                    end,
                    evidence.record,
                    evidence.announced,
                    log,
                    claim(run, end.outcome())));
        }
        if (!followed) {
            return Optional.empty();
        }
        if (verdict == Verdict.Open.BOUNCED) {
            ledger.bounce(run);
        } else if (verdict == Verdict.Open.ASK && allocation != null) {
            engine.poller.doubt(run);
        }
        Instant since = evidence.goneSince != null ? evidence.goneSince : evidence.announced;
        if (verdict != Verdict.Open.BOUNCED
                && since != null
                && evidence.record.exit() == null
                && (evidence.goneSince != null || isWithinGrace(since, now))) {
            engine.tracker.lookAgain(run, since);
        }
        return Optional.empty();
    }

    private static Claim claim(Run run, Outcome outcome) {
        if (run.isForeign() || !run.evidence().record.equals(ExitRecord.NONE) || run.evidence().unsealable) {
            return Claim.NONE;
        } else if (outcome == Outcome.LOST || Retries.mayFollow(outcome)) {
            return Claim.TO_BE_SURE;
        } else if (outcome != Outcome.CANCELLED) {
            return Claim.NONE;
        }
        return !run.doubted.isEmpty() ? Claim.FROM_COPY : run.isUnsent() ? Claim.FROM_ANY_PEER : Claim.FROM_LIVE_PEER;
    }

    /** Another submission helps only if it can differ from the last: a dependency in a raw option would fail again. */
    private boolean mayBounce(Run run) {
        return run.bounces < MAX_BOUNCES
                && (run.parents != null || Throttle.limits(run) || engine.adapter.isEmbedded());
    }

    /** A scheduler removes the children of a failed job, so the parent's end, which is not known yet, may explain the child's. */
    private static boolean mayHaveGoneWithParent(Run run) {
        return run.parents != null
                && run.evidence().record.start() == null
                && run.parents.needSuccess.stream()
                        .anyMatch(parent -> parent.evidence != null && parent.evidence.goneSince != null);
    }

    private boolean isWithinGrace(Instant since, Instant now) {
        return now.isBefore(since.plus(engine.settings.grace()));
    }

    /**
     * Takes the claims that these ends need, and returns the ends that stand. An exclusive creation goes to the file server,
     * so it settles what no look can.
     */
    private List<Ending> sealed(List<Ending> endings) {
        Map<List<Object>, Boolean> shared = new HashMap<>();
        List<Ending> standing = new ArrayList<>();
        for (Ending ending : endings) {
            boolean isNeeded = switch (ending.claim) {
                case NONE -> false;
                case TO_BE_SURE, FROM_COPY -> true;
                case FROM_LIVE_PEER, FROM_ANY_PEER ->
                    shared.computeIfAbsent(List.of(ending.run.batch(), ending.claim), key -> isShared(ending));
            };
            if (!isNeeded || seal(ending)) {
                standing.add(ending);
            }
        }
        return standing;
    }

    /** The driver that stored a batch has no journal there until it first submits. */
    private boolean isShared(Ending ending) {
        Batch batch = ending.run.batch();
        List<String> peers = engine.peers.of(batch);
        return ending.claim == Claim.FROM_LIVE_PEER ? engine.peers.anyMayLive(peers) : !peers.isEmpty() || !batch.isOwn;
    }

    private boolean seal(Ending ending) {
        Run run = ending.run;
        Marks.Sealing sealing = engine.marks.seal(run.recordFile(ending.attempt), ending.end.outcome());
        // While a known copy could still run, the job has not ended. Without its batch, none can.
        boolean mustWait = sealing == Marks.Sealing.UNWRITABLE
                && ending.claim == Claim.FROM_COPY
                && run.batch().isStored();
        synchronized (ledger) {
            if (sealing != Marks.Sealing.DONE && !run.hasEnded() && run.version == ending.version) {
                run.evidence().unsealable = !mustWait;
                engine.tracker.lookAgain(run, ending.announced);
                if (sealing == Marks.Sealing.UNWRITABLE) {
                    engine.marks.sealLater(run, ending.attempt, ending.end.outcome());
                }
            }
        }
        return sealing == Marks.Sealing.DONE;
    }

    /** Lets the caller see what the jobs wrote in their directories. Over SSH, a download does that for itself. */
    void showFilesOf(Stream<Run> ended) {
        if (!engine.transport.isRemote() && !engine.adapter.isEmbedded()) {
            Set<String> folders = new LinkedHashSet<>();
            ended.forEach(run -> {
                folders.add(Planner.directory(run.original(), run.batch().jobDirectory));
                folders.addAll(run.outputFolders());
            });
            files.refresh(List.copyOf(folders));
        }
    }

    /** Ends the jobs whose output has arrived in full. */
    private void finish(List<Ending> endings) {
        Map<String, Long> sizes = new HashMap<>();
        Set<String> tails = new HashSet<>();
        for (Ending ending : endings) {
            sizes.putAll(expectedSizes(ending));
            if (needsExplaining(ending)) {
                tails.add(ending.run.outputFile(true));
                ending.log.ifPresent(tails::add);
            }
        }
        showFilesOf(
                endings.stream().filter(ending -> ending.record.start() != null).map(Ending::run));
        Map<String, Long> actual = ask(sizes.keySet(), files::sizes);
        Map<String, String> texts = ask(tails, names -> files.tails(names, TAIL_BYTES));
        Instant now = engine.timeline.now();
        synchronized (ledger) {
            for (Ending ending : endings) {
                Run run = ending.run;
                if (ledger.isClosed()
                        || run.hasEnded()
                        || (run.version != ending.version && ending.record.exit() == null)
                        || run.evidence == null
                        || !run.evidence.record.equals(ending.record)) {
                    continue;
                }
                boolean isShort = expectedSizes(ending).entrySet().stream()
                        .anyMatch(size -> actual.getOrDefault(size.getKey(), 0L) < size.getValue());
                if (isShort
                        && isWithinGrace(ending.announced, now)
                        && ending.record
                                .usage()
                                .endTime()
                                .filter(end -> isWithinGrace(end.plus(Identity.SKEW), engine.timeline.calendar()))
                                .isPresent()) {
                    engine.tracker.lookAgain(run, ending.announced);
                } else {
                    end(ending, texts);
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
        ExitRecord.Exit exit = ending.record.exit();
        if (exit == null || exit.outSize() + exit.errSize() == 0 || engine.adapter.isEmbedded()) {
            return Map.of();
        }
        Map<String, Long> sizes = new HashMap<>();
        sizes.put(ending.run.outputFile(false), exit.outSize());
        sizes.put(ending.run.outputFile(true), exit.errSize());
        sizes.values().removeIf(size -> size == 0);
        return sizes;
    }

    private static boolean needsExplaining(Ending ending) {
        Outcome outcome = ending.end.outcome();
        return !ending.run.isForeign()
                && outcome != Outcome.SUCCEEDED
                && (ending.record.start() != null
                        || outcome == Outcome.FAILED
                        || ending.claim == Claim.TO_BE_SURE
                        || outcome == Outcome.LOST);
    }

    private void end(Ending ending, Map<String, String> tails) {
        Run run = ending.run;
        Verdict.End end = ending.end;
        StringBuilder details = new StringBuilder();
        Observation seen = run.evidence().seen;
        if (seen != null && seen.parked() && !run.isForeign()) {
            engine.controls.later(Action.CANCEL, run);
        }
        boolean atLimit = end.outcome() == Outcome.TIMED_OUT || end.outcome() == Outcome.OUT_OF_MEMORY;
        if (atLimit
                && seen != null
                && seen.outcome().equals(Optional.of(end.outcome()))
                && !seen.reason().isEmpty()) {
            details.append(" (").append(seen.reason()).append(")");
        }
        if (ending.claim == Claim.TO_BE_SURE
                || (ending.record.sealed() != null && end.outcome() != Outcome.CANCELLED)) {
            details.append(". Its program did not run");
        }
        if (needsExplaining(ending)) {
            String log = ending.log.map(tails::get).orElse("");
            String error = ending.record.start() == null ? "" : tails.getOrDefault(run.outputFile(true), "");
            // A TERM that the caller did not ask for may have been sent for a limit.
            if (end.outcome() == Outcome.FAILED
                    || end.outcome() == Outcome.LOST
                    || (end.outcome() == Outcome.CANCELLED && !run.cancelled)) {
                end = engine.adapter.outcomeInLog(log).map(end::as).orElse(end);
            }
            if (ending.record.start() == null && end.outcome() == Outcome.FAILED) {
                details.append(". It left no record in ")
                        .append(run.batch().directory)
                        .append("; the node must be able to write to that spool");
            }
            quote("The scheduler's log", log, details);
            quote(run.original().joinsOutput() ? "Its output" : "Its error output", error, details);
        }
        ExitRecord.Start start = ending.record.start();
        if (run.phase == Run.Phase.IN_FLIGHT && start != null) {
            // It has ended before its submit command, and needs its native id with its result.
            engine.adapter.parse(start.nativeId()).ifPresent(id -> {
                run.allocation = claimant(run, start, id);
                run.task = Allocation.keyOf(id);
            });
        }
        ledger.endAttempt(run, end, details.toString());
    }

    static void quote(String source, String tail, StringBuilder details) {
        List<String> lines = tail.stripTrailing().lines().toList();
        if (!lines.isEmpty()) {
            details.append("\n").append(source).append(" ends:");
            lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size())
                    .forEach(line -> details.append("\n    ").append(line));
        }
    }

    /** Writes the journal, and what other jobs wait for in the records. What cannot be written now is kept for later. */
    void writeDown() {
        engine.journal.flushQuietly();
        engine.marks.flush();
    }
}
