package io.github.jqsub.script;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.spi.script.Syntax;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Rewrites one script for a site. */
final class Translation {
    private final Reading reading;
    private final Settings draft;
    private final ScriptDialect target;
    private final Site site;
    private final boolean sameDialect;
    private final List<JobScript.Note> notes;

    Translation(Reading reading, ScriptDialect target, Site site) {
        this.reading = reading;
        this.target = target;
        this.site = site;
        draft = reading.draft;
        sameDialect = reading.name().equals(site.dialect());
        notes = new ArrayList<>(draft.notes);
    }

    JobScript script(List<Syntax> allSyntaxes) {
        JobSpec spec = withThreads(withRawOptions(expressible()));
        Request request = request(spec);
        Directives described = describe(request);
        Stream.concat(request.placement().notes().stream(), described.notes().stream())
                .forEach(note -> notes.add(new JobScript.Note(lineOf(Part.CPUS), JobScript.Kind.CHANGED, note)));
        List<String> directives = new ArrayList<>(described.lines());
        directives.addAll(request.placement().directives());
        spec.options().forEach(option -> directives.add(option.value()));

        Optional<Indices> indices = spec.array().flatMap(this::nativeIndices);
        Commands commands = new Commands(reading, target, request, directives, indices, notes);
        Submission submission = new Submission(
                request,
                directives,
                spec.name().orElse(reading.defaultName()),
                Submission.indicesFor(indices.map(Indices::size).orElse(1)),
                spec.throttle(),
                spec.isHeld(),
                List.of(),
                List.of(),
                Optional.empty());
        HeaderWriter header = new HeaderWriter(reading, submission, indices, commands.shell(), notes);
        List<String> lines = new ArrayList<>();
        lines.add("#!" + String.join(" ", commands.interpreter()));
        target.write(header).forEach(directive -> lines.add(target.syntax().prefix() + " " + directive));
        draft.files.forEach((part, file) -> {
            if (!header.wrote(part) && !(part == Part.STDERR && draft.isJoined())) {
                leftOut(file.option(), "");
            }
        });
        if (spec.warningBefore().isPresent() && !header.wrote(Part.WARNING)) {
            leftOut(requireNonNull(draft.steps.get(Part.WARNING)).option(), "");
        }
        lines.addAll(commands.lines(header, allSyntaxes));
        String text = String.join("\n", lines).stripTrailing() + "\n";
        return new JobScript(
                draft.source.name,
                site.dialect(),
                text,
                reading.runnable(spec, new ArrayList<>()).withOrigin(reading.translatedOrigin(site.dialect())),
                Reading.sorted(notes));
    }

    /** Returns the job with every part that the target can express. What the site refuses for its size stays in. */
    private JobSpec expressible() {
        Map<Part, Settings.Step> steps = new EnumMap<>(Part.class);
        steps.putAll(draft.steps);
        JobSpec asked = reading.applied(steps.values());
        asked.queue().ifPresent(queue -> checkQueue(queue, steps));
        JobSpec whole = reading.applied(steps.values());
        if (isPlaced(whole) && objection(whole).isEmpty()) {
            return whole;
        }
        JobSpec spec = reading.bare();
        boolean evened = false;
        for (Map.Entry<Part, Settings.Step> step : steps.entrySet()) {
            Option option = step.getValue().option();
            JobSpec next = step.getValue().apply(spec);
            if (evened && step.getKey() == Part.MEMORY) {
                next = next.withResources(asked.resources()
                        .totalMemory()
                        .map(spec.resources()::withMemory)
                        .orElse(next.resources()));
            }
            Optional<String> objection = isPlaced(next) ? objection(next) : Optional.empty();
            if (step.getKey() == Part.CPUS && (objection.isPresent() || !isPlaced(next))) {
                spec = next.withResources(evened(next.resources(), option));
                evened = true;
            } else if (step.getKey() == Part.EXCLUSIVE && isPlaced(spec) && !isPlaced(next)) {
                leftOut(option, ": " + site.name() + " cannot give this job nodes of its own");
            } else if (objection.isEmpty()) {
                spec = next;
            } else {
                leftOut(option, ": " + objection.get());
            }
        }
        return spec;
    }

    /** A queue's name means nothing at another site, which then chooses its own. */
    private void checkQueue(String queue, Map<Part, Settings.Step> steps) {
        Option option = requireNonNull(steps.get(Part.QUEUE)).option();
        if (site.name().equals(site.dialect())) {
            if (!sameDialect) {
                notes.add(Settings.noteOn(
                        option,
                        JobScript.Kind.CHANGED,
                        "keeps its queue's name, which the other cluster may not have"));
            }
        } else if (site.queue(queue.replaceFirst("@.*", "")).isEmpty()) {
            steps.remove(Part.QUEUE);
            notes.add(Settings.noteOn(
                    option,
                    JobScript.Kind.CHANGED,
                    "names no known queue of " + site.name() + ", which chooses its own"));
        }
    }

    /** Returns the same CPUs without the layout that the target cannot express. */
    private ResourceRequest evened(ResourceRequest request, Option option) {
        if (!request.isMpi()) {
            return request;
        }
        ResourceRequest even = request.chunkList().isEmpty()
                ? ResourceRequest.hybrid(request.tasks(), request.threadsPerTask())
                : ResourceRequest.mpi(request.totalCpus().orElseThrow());
        even = request.totalMemory().map(even::withMemory).orElse(even).withGpus(request.gpus());
        notes.add(Settings.noteOn(
                option,
                JobScript.Kind.CHANGED,
                "has a layout that " + site.name() + " cannot express, and becomes " + even));
        return even;
    }

    private boolean isPlaced(JobSpec spec) {
        try {
            site.place(spec);
            return true;
        } catch (JobRejectedException bySite) {
            return false;
        }
    }

    /** Returns why the dialect cannot write a job that the site has placed. */
    private Optional<String> objection(JobSpec spec) {
        try {
            describe(request(spec));
            return Optional.empty();
        } catch (JobRejectedException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private Request request(JobSpec spec) {
        return new Request(
                spec,
                site,
                site.place(spec),
                spec.directory().map(Path::toString).orElse("."),
                ZoneId.systemDefault());
    }

    private Directives describe(Request request) {
        Directives directives = new Directives(site.dialect(), request.placement());
        target.adapter().describe(request, directives);
        return directives;
    }

    /** Other schedulers do not set the variable. */
    private JobSpec withThreads(JobSpec spec) {
        List<String> threads = reading.texts(Aspect.THREADS);
        return sameDialect || threads.isEmpty() || spec.environment().containsKey("OMP_NUM_THREADS")
                ? spec
                : spec.withEnvironment("OMP_NUM_THREADS", threads.get(0));
    }

    private JobSpec withRawOptions(JobSpec spec) {
        Optional<String> mail =
                sameDialect || draft.ownMail.isEmpty() ? Optional.empty() : target.mailToSubmitter(draft.ownMailEvents);
        List<Settings.Kept> kept = new ArrayList<>();
        List<String> shared = reading.texts(Aspect.SHARED);
        for (Settings.Kept each : draft.kept) {
            String text = each.option().text();
            if (sameDialect
                    ? !each.restates() || site.name().equals(site.dialect())
                    : !each.restates() && shared.indexOf(site.dialect()) == 0 && shared.contains(text)) {
                kept.add(each);
            } else if (reading.texts(Aspect.DEPENDENCIES).contains(text)) {
                throw new JobRejectedException(draft.source.name + ", line "
                        + each.option().line().number() + ": the script waits for other jobs (" + text
                        + "), which cannot be written for " + site.dialect()
                        + ". Remove that directive, and give the translation a dependency of its own.");
            } else if (each.restates()) {
                notes.add(Settings.noteOn(
                        each.option(),
                        JobScript.Kind.CHANGED,
                        "carries over only as far as the request says it: " + spec.resources()));
            } else if (mail.isEmpty() || !draft.ownMail.contains(each.option())) {
                leftOut(each.option(), "");
            }
        }
        return Reading.withKept(spec, kept, site.dialect()).withNativeOption(site.dialect(), mail.orElse(""));
    }

    /** Returns the same indices if the target takes them, or else as many from 1. One task needs no array. */
    private Optional<Indices> nativeIndices(Indices indices) {
        Optional<Indices> chosen = Stream.of(indices, Indices.range(1, indices.size(), 1))
                .filter(target::takes)
                .findFirst();
        if (chosen.isEmpty() && indices.size() > 1) {
            throw JobRejectedException.unsupported(site.dialect(), "an array of this size", indices.size());
        }
        return chosen;
    }

    private int lineOf(Part part) {
        return Optional.ofNullable(draft.steps.get(part))
                .map(step -> step.option().line().number())
                .orElse(1);
    }

    private void leftOut(Option option, String why) {
        notes.add(Settings.noteOn(
                option,
                JobScript.Kind.NO_COUNTERPART,
                "has no counterpart in " + site.dialect() + ", and is left out" + why));
    }
}
