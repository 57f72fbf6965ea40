package io.github.jqsub.engine.track;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.BatchHeader;
import io.github.jqsub.engine.spool.Journal;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.Batch;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.Tracked;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Makes this driver one of those that follow another driver's batch. */
public final class BatchJoiner {
    private final Settings settings;
    private final Spool spool;
    private final Journal journal;
    private final JobTable table;
    private final Sites sites;
    private final Peers peers;
    private final RecordReader reader;

    public BatchJoiner(
            Settings settings,
            Spool spool,
            Journal journal,
            JobTable table,
            Sites sites,
            Peers peers,
            RecordReader reader) {
        this.settings = settings;
        this.spool = spool;
        this.journal = journal;
        this.table = table;
        this.sites = sites;
        this.peers = peers;
        this.reader = reader;
    }

    /**
     * Puts this driver's journal in the batches of these jobs. That comes before their records are read, so that no notice is missed.
     *
     * @throws JobRejectedException if a job has not ended, and this driver could not go on with it
     */
    public void join(List<Tracked> jobs) {
        List<Batch> joining = new ArrayList<>();
        for (Batch batch : jobs.stream()
                .map(Tracked::batch)
                .filter(batch -> !batch.isJoined())
                .collect(toImmutableSet())) {
            obstacle(batch).ifPresentOrElse(why -> refuseUnlessEnded(batch, jobs, why), () -> joining.add(batch));
        }
        if (!joining.isEmpty()) {
            if (!settings.isPushed()) {
                spool.files.makeDirectories(List.of(spool.inbox()), true);
            }
            synchronized (table) {
                joining.forEach(table::joined);
            }
            journal.flush();
            joining.forEach(peers::hear);
            joining.forEach(Batch::setJoined);
        }
    }

    private void refuseUnlessEnded(Batch batch, List<Tracked> jobs, String why) {
        reader.readUnfollowed(batch);
        for (Tracked job : jobs) {
            if (!job.hasEnded() && job.batch().equals(batch)) {
                throw new JobRejectedException(
                        job.id() + " has not ended, and this connection cannot follow it: " + why);
            }
        }
    }

    /** Returns why this driver could not go on with a batch's jobs as the one that stored them would. */
    private Optional<String> obstacle(Batch batch) {
        BatchHeader header = batch.header();
        String itsSpool = header.spool();
        if (!header.dialect().equals(settings.adapter().dialect())) {
            return Optional.of("it was submitted to " + header.dialect() + ", not to "
                    + settings.adapter().dialect());
        } else if (itsSpool != null && !Spool.isSame(itsSpool, spool.root, settings.transport())) {
            return Optional.of(
                    "it reports to the spool " + itsSpool + ", which has been copied or moved to " + spool.root);
        }
        try {
            if (header.workers() != null || mayBeSubmitted(batch)) {
                sites.of(header.site());
            }
            return Optional.empty();
        } catch (JobRejectedException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    private boolean mayBeSubmitted(Batch batch) {
        synchronized (table) {
            return Tracked.tasksOf(batch.jobs()).stream()
                    .anyMatch(job -> !job.hasEnded()
                            && (job.isUnsent()
                                    || job.spec().retry().isPresent()
                                    || !job.spec().dependencies().isEmpty()));
        }
    }
}
