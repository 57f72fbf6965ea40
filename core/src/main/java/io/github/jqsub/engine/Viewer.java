package io.github.jqsub.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.nfs.FreshFiles;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import io.github.jqsub.view.Summary;
import io.github.jqsub.view.TimelineSvg;
import java.io.IOException;
import java.io.InputStream;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** The one implementation of {@link SpoolView}. Each call of {@link #jobs} is a new {@link Look}. */
public final class Viewer implements SpoolView {
    private static final int HEAD_BYTES = 200;

    private final Settings settings;
    private final Function<String, SchedulerAdapter> named;
    private final Spool spool;
    private final Map<String, SchedulerAdapter> adapters = new HashMap<>();

    /** The jobs about which the scheduler was last asked, and when that was. */
    private Map<JobId, ViewedJob> asked = Map.of();

    private Instant askedAt = Instant.MIN;

    /** Makes one that owns the transport and the timeline, given the adapter of each dialect that the spool may name. */
    public Viewer(Settings settings, Function<String, SchedulerAdapter> named) {
        this.settings = settings;
        this.named = named;
        spool = new Spool(new UnwrittenFiles(FreshFiles.of(settings.transport().files())), settings.spool());
    }

    @Override
    public synchronized List<JobView> jobs() {
        spool.checkFormat();
        List<String> tokens = spool.tokensIn(spool.batches());
        if (tokens.isEmpty()) {
            return List.of();
        }
        Map<String, Look> looks = new HashMap<>();
        Function<String, Look> lookAt =
                dialect -> looks.computeIfAbsent(dialect, key -> new Look(settings.withAdapter(adapter(key))));
        // Most spools have one dialect, so the first batch's is tried for all.
        Look first = lookAt.apply(
                head(tokens.get(0)).map(Head::dialect).orElse(settings.adapter().dialect()));
        first.read(tokens)
                .asMap()
                .forEach((dialect, others) -> lookAt.apply(dialect).read(List.copyOf(others)));

        Instant now = settings.timeline().now();
        boolean asks = !now.isBefore(askedAt.plus(settings.pollInterval()));
        Set<JobId> open = new HashSet<>();
        List<ViewedJob> jobs = new ArrayList<>();
        for (Look look : looks.values()) {
            open.addAll(look.judge(asks));
            jobs.addAll(look.jobs());
        }
        jobs.sort(comparing(ViewedJob::stored));
        if (asks && !open.isEmpty()) {
            askedAt = now;
            asked = Maps.uniqueIndex(Iterables.filter(jobs, job -> open.contains(job.id())), ViewedJob::id);
        } else if (!asks) {
            jobs.replaceAll(job -> job.orEarlier(asked.get(job.id())));
        }
        markReplaced(jobs, first);
        return Collections.unmodifiableList(jobs);
    }

    /** Clocks differ, so the log of keys says which of several jobs has a key. */
    private static void markReplaced(List<ViewedJob> jobs, Look look) {
        Map<String, JobId> latest = new HashMap<>();
        Set<String> shared = new HashSet<>();
        for (ViewedJob job : jobs) {
            job.spec().key().filter(key -> latest.put(key, job.id()) != null).ifPresent(shared::add);
        }
        if (!shared.isEmpty()) {
            latest.putAll(look.holders(shared));
            jobs.replaceAll(job -> job.spec().key().filter(shared::contains).isPresent()
                            && !job.id().equals(latest.get(job.spec().key().get()))
                    ? job.replaced()
                    : job);
        }
    }

    /** Files can be read on a machine that has no scheduler. */
    private SchedulerAdapter adapter(String dialect) {
        return adapters.computeIfAbsent(dialect, key -> {
            SchedulerAdapter adapter = named.apply(key);
            try {
                return adapter.connect(settings.transport());
            } catch (SchedulerException e) {
                LoggerFactory.getLogger(Viewer.class).debug("Cannot connect to {}", key, e);
                return adapter;
            }
        });
    }

    /** What the first line of a batch's specs says. */
    private record Head(String dialect, Instant time) {}

    private Optional<Head> head(String token) {
        try (InputStream in = spool.files.open(spool.specs(token), 0, HEAD_BYTES)) {
            List<String> fields = Splitter.on('\t').splitToList(new String(in.readAllBytes(), UTF_8));
            return fields.size() > 4 && fields.get(0).equals("batch")
                    ? Optional.of(new Head(fields.get(2), Instant.parse(fields.get(3))))
                    : Optional.empty();
        } catch (DateTimeException damaged) {
            return Optional.empty();
        } catch (IOException e) {
            throw new SchedulerException("Cannot read " + spool.specs(token) + ": " + e, e);
        }
    }

    @Override
    public Optional<String> dialect() {
        return spool.tokensIn(spool.batches()).stream()
                .flatMap(token -> head(token).stream())
                .max(comparing(Head::time))
                .map(Head::dialect);
    }

    @Override
    public String summary(List<JobView> jobs) {
        return Summary.of(group(jobs)).toString();
    }

    @Override
    public String timeline(List<JobView> jobs, String title) {
        return TimelineSvg.render(group(jobs), title);
    }

    private JobGroup group(List<JobView> jobs) {
        List<ViewedJob> viewed = Lists.transform(jobs, job -> (ViewedJob) job);
        Look look = viewed.isEmpty() ? new Look(settings) : viewed.get(0).look();
        // A job's handle stays with the look that first gave one out.
        viewed.forEach(ViewedJob::handle);
        return new Group(look.services(), List.copyOf(Lists.transform(viewed, ViewedJob::job)));
    }

    @Override
    public void close() {
        settings.timeline().close();
        settings.transport().close();
    }
}
