package io.github.jqsub.htcondor;

import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Site;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The pool as it was on connecting.
 *
 * @param settings some of this machine's configuration
 * @param slots the parts into which the machines are divided; empty if the collector, which lists them, did not answer
 */
record Pool(Map<String, String> settings, Optional<List<Slot>> slots) {
    static final Pool UNKNOWN = new Pool(Map.of(), Optional.empty());
    static final int USUAL_ARRAY_LIMIT = 20_000;

    private static final String DOMAIN = "FILESYSTEM_DOMAIN";
    private static final String PRIVATE = "MOUNT_UNDER_SCRATCH";
    private static final String ARRAY_LIMIT = "MAX_JOBS_PER_SUBMISSION";
    private static final Pattern SETTING = Pattern.compile("(?m)^(\\w+) = ?(.*)$");
    private static final Pattern SLOT = Pattern.compile("(?m)^(\\S+)\t([1-9]\\d{0,8})\t([1-9]\\d{0,8})\t(\\d{1,9})$");
    private static final Pattern FOLDER = Pattern.compile("/[^\\s,\"]*[^\\s,\"/]");

    /** Machines of one file system domain share their files. */
    record Slot(String domain, int cpus, int mib, int gpus) {}

    static Pool read(Transport transport) {
        CommandResult result = transport.run(Command.of(
                "condor_config_val", "-expand", "-dump", "^(" + String.join("|", DOMAIN, PRIVATE, ARRAY_LIMIT) + ")$"));
        Map<String, String> settings = new HashMap<>();
        SETTING.matcher(result.stdout())
                .results()
                .forEach(line -> settings.put(
                        Ascii.toUpperCase(line.group(1)), line.group(2).strip()));
        if (!result.succeeded() || !settings.containsKey(DOMAIN)) {
            throw result.failure(words -> new SchedulerException("HTCondor's configuration cannot be read: " + words));
        }
        try {
            return new Pool(settings, Optional.of(slots(transport)));
        } catch (SchedulerException e) {
            // Jobs can be followed and cancelled without the collector, and discovery reports the failure.
            return new Pool(settings, Optional.empty());
        }
    }

    /** Dynamic slots are what running jobs have taken from the others. */
    private static List<Slot> slots(Transport transport) {
        Command status = Command.of(
                "condor_status",
                "-constraint",
                "SlotType =!= \"Dynamic\"",
                "-af:t",
                "FileSystemDomain",
                "int(TotalSlotCpus ?: Cpus)",
                "int(TotalSlotMemory ?: Memory)",
                "int(TotalSlotGPUs ?: 0)");
        return SLOT.matcher(transport.run(status).checkedStdout())
                .results()
                .map(row -> new Slot(
                        Ascii.toLowerCase(row.group(1)),
                        Integer.parseInt(row.group(2)),
                        Integer.parseInt(row.group(3)),
                        Integer.parseInt(row.group(4))))
                .toList();
    }

    private boolean isShared(Slot slot) {
        return Ascii.equalsIgnoreCase(slot.domain(), settings.getOrDefault(DOMAIN, slot.domain()));
    }

    /** Returns a site that refuses a job for which no machine is large enough, since it would wait for ever. */
    Site site(Transport transport) {
        List<NodeKind> kinds = new ArrayList<>();
        LinkedHashMultiset.create(Iterables.filter(slots.orElseGet(() -> slots(transport)), this::isShared))
                .forEachEntry((slot, count) -> {
                    NodeKind kind = NodeKind.of(count, slot.cpus(), Memory.mib(slot.mib()));
                    kinds.add(slot.gpus() > 0 ? kind.withGpus(slot.gpus(), "") : kind);
                });
        return Site.discovered(
                HtCondor.DIALECT,
                List.of(QueueInfo.unnamed().withDefault(true).withMaxNodes(1).withNodes(kinds)));
    }

    int arrayLimit() {
        return Optional.ofNullable(Ints.tryParse(settings.getOrDefault(ARRAY_LIMIT, "")))
                .orElse(USUAL_ARRAY_LIMIT);
    }

    /** Refuses a spool that no job could see. A pool without machines may start some for the job. */
    void checkShares(String spool) {
        List<Slot> known = slots.orElse(List.of());
        if (!known.isEmpty() && known.stream().noneMatch(this::isShared)) {
            throw new JobRejectedException(
                    "jqsub needs a file system that jobs share with the machine that submits them, and this pool has none: "
                            + DOMAIN + " is " + settings.get(DOMAIN) + " here, but another on every machine, such as "
                            + known.get(0).domain());
        }
        for (Matcher folder = FOLDER.matcher(settings.getOrDefault(PRIVATE, "")); folder.find(); ) {
            if (spool.startsWith(folder.group() + "/")) {
                throw new JobRejectedException("HTCondor gives each job a " + folder.group() + " of its own (" + PRIVATE
                        + "), so no job could see the spool at " + spool
                        + ". Move it to a shared file system with withDirectory or withSpool.");
            }
        }
    }
}
