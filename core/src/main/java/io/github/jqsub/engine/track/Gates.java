package io.github.jqsub.engine.track;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import com.google.common.collect.MapMaker;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.base.Settings;
import io.github.jqsub.engine.launch.NodeShell;
import io.github.jqsub.engine.plan.Sites;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.engine.state.JobTable;
import io.github.jqsub.engine.state.NativeJob;
import io.github.jqsub.engine.state.Parents;
import io.github.jqsub.engine.state.Phase;
import io.github.jqsub.engine.state.TrackedJob;
import io.github.jqsub.host.Log;
import io.github.jqsub.spi.NodeCommands;
import io.github.jqsub.transport.Shell;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Lets parents release their children when no driver does. A child that the scheduler cannot make wait is submitted on hold. Its gate is a
 * file beside its parents' records, by which the last of them to end releases it; {@code gate.sh} reads it.
 */
public final class Gates {
    private final Settings settings;
    private final Spool spool;
    private final JobTable table;
    private final Sites sites;
    private final RecordReader reader;

    /** The submissions whose gates this driver has written. */
    private final Set<NativeJob> written =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    public Gates(Settings settings, Spool spool, JobTable table, Sites sites, RecordReader reader) {
        this.settings = settings;
        this.spool = spool;
        this.table = table;
        this.sites = sites;
        this.reader = reader;
    }

    /** Under the lock: returns whether a job is known to be released without a driver. */
    public boolean willRelease(TrackedJob job) {
        return written.contains(job.nativeJob());
    }

    /** Writes or removes the gates of these jobs, which have just been submitted, held or released. Without its gate, a job only waits for a driver. */
    public void update(List<TrackedJob> jobs) {
        Map<NativeJob, TrackedJob> gated = new HashMap<>(0);
        synchronized (table) {
            for (TrackedJob job : jobs) {
                if (job.isGated() && job.phase() == Phase.ACCEPTED && job.mustWait()) {
                    gated.putIfAbsent(job.nativeJob(), job);
                }
            }
        }
        try {
            // A parent that ended before the gate was there has not looked at it.
            gated.forEach((holder, job) -> NodeShell.commands(
                            settings.adapter(),
                            sites.of(job.batch().header().site())
                                    .plannerFor(job.spec(), false)
                                    .site())
                    .map(commands -> update(holder, job, commands))
                    .filter(parents -> !parents.isEmpty())
                    .ifPresent(reader::examine));
        } catch (SchedulerException e) {
            Log.warn(
                    Gates.class,
                    "Some held jobs may only be released by a program that follows them: {}",
                    e.getMessage());
        }
    }

    /** Returns the parents that a gate now waits for. One call runs at a time, so that the last wish is the last to be written. */
    private synchronized List<TrackedJob> update(NativeJob holder, TrackedJob child, NodeCommands commands) {
        List<TrackedJob> parents;
        boolean opens;
        synchronized (table) {
            Parents all = child.parents();
            parents = all == null
                    ? List.of()
                    : all.all().stream().filter(parent -> !parent.hasEnded()).toList();
            // The gate releases the whole submission, and trusts each wrapper to check its parents' success, which a
            // bounced job's does not.
            opens = all != null
                    && all.failure().isEmpty()
                    && !parents.isEmpty()
                    && holder.size() > 0
                    && parents.stream().noneMatch(parent -> parent.isForeign() || parent.isPooled())
                    && holder.members().stream()
                            .noneMatch(job -> !job.hasEnded() && (job.isHeldByUser() || job.bounces() > 0));
        }
        List<String> folders = parents.stream()
                .filter(parent -> !parent.isForeign())
                .map(parent -> parent.batch().header().directory() + "/gates")
                .distinct()
                .toList();
        if (!opens) {
            written.remove(holder);
            spool.files.delete(Lists.transform(folders, folder -> folder + "/" + holder.token()));
            return List.of();
        }
        String text = parents.stream()
                        .map(parent -> parent.batch().token() + "/" + parent.index()
                                + (parent.spec().retry().isPresent() ? ":retries" : ":once"))
                        .collect(joining(" ", "jq_parents=' ", "'\n"))
                + "jq_release() {\n"
                + NodeShell.line(
                        commands.release(holder.id()), Shell::quote, commands, settings.transport(), "/dev/null")
                + "\n}\n";
        spool.files.makeDirectories(folders, true);
        spool.files.write(
                folders.stream().collect(Collectors.toMap(folder -> folder + "/" + holder.token(), folder -> text)));
        written.add(holder);
        return parents;
    }
}
