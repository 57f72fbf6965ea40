package io.github.jqsub.engine.track;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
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
import java.util.HashMap;
import java.util.Iterator;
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

    public Gates(Settings settings, Spool spool, JobTable table, Sites sites, RecordReader reader) {
        this.settings = settings;
        this.spool = spool;
        this.table = table;
        this.sites = sites;
        this.reader = reader;
    }

    /** Returns how many of these held jobs have no gate, whichever driver submitted them. */
    public long countWithout(List<TrackedJob> jobs) {
        List<String> files;
        synchronized (table) {
            files = jobs.stream().map(Gates::anyFile).toList();
        }
        List<String> distinct =
                files.stream().filter(file -> !file.isEmpty()).distinct().toList();
        Iterator<Long> sizes = spool.files.sizes(distinct).iterator();
        Set<String> present = distinct.stream().filter(file -> sizes.next() > 0).collect(Collectors.toSet());
        return files.stream().filter(file -> !present.contains(file)).count();
    }

    private static String anyFile(TrackedJob child) {
        Parents parents = child.parents();
        NativeJob holder = child.nativeJob();
        return parents == null || holder == null
                ? ""
                : parents.all().stream()
                        .filter(parent -> !parent.hasEnded() && !parent.isForeign())
                        .findFirst()
                        .map(parent -> folder(parent) + "/" + holder.token())
                        .orElse("");
    }

    private static String folder(TrackedJob parent) {
        return parent.batch().header().directory() + "/gates";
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
                .map(Gates::folder)
                .distinct()
                .toList();
        if (!opens) {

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

        return parents;
    }
}
