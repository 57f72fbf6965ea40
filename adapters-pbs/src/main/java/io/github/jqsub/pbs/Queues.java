package io.github.jqsub.pbs;

import com.google.common.collect.Sets;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.Site;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Reads the queues of {@code qstat -Q -f}: their limits, and whether this user may have them. */
final class Queues {
    private static final Pattern RESERVATION = Pattern.compile("[RSM]\\d+");

    private final Attributes server;
    private final Nodes nodes;
    private final String user;
    private final Supplier<String> group;

    /** Takes the user's group lazily, as few clusters restrict queues by group. */
    Queues(Attributes server, Nodes nodes, String user, Supplier<String> group) {
        this.server = server;
        this.nodes = nodes;
        this.user = user;
        this.group = group;
    }

    /** Returns the site that has these queues. */
    Site site(String dialect, List<Attributes> queues) {
        Map<String, Attributes> byName = new HashMap<>();
        queues.forEach(queue -> byName.put(queue.name(), queue));
        Map<String, List<QueueInfo>> destinations = new HashMap<>();
        for (Attributes queue : queues) {
            List<QueueInfo> ends = new ArrayList<>();
            if (!Nodes.executes(queue) && follow(queue, byName, Sets.newHashSet(queue.name()), ends)) {
                destinations.put(queue.name(), ends);
            }
        }
        Routes routes = new Routes(destinations);
        Site site = Site.discovered(
                dialect, queues.stream().map(this::read).map(routes::narrow).toList());
        return destinations.isEmpty() ? site : site.withPolicy(routes);
    }

    /**
     * Gathers the execution queues that a routing queue leads to. One that is disabled counts, as the job would wait for it.
     *
     * @return false if a job may go elsewhere, such as to another server or wherever the site's own code sends it
     */
    private boolean follow(Attributes route, Map<String, Attributes> queues, Set<String> seen, List<QueueInfo> ends) {
        for (String name : route.list("route_destinations")) {
            Attributes next = queues.get(name.replaceFirst("@" + Pattern.quote(server.name()) + "$", ""));
            if (next == null) {
                return false;
            } else if (!seen.add(next.name()) || excludesUser(next)) {
                continue;
            }
            if (Nodes.executes(next)) {
                ends.add(read(next));
            } else if (!follow(next, queues, seen, ends)) {
                return false;
            }
        }
        return route.has("route_destinations") && !route.isTrue("alt_router");
    }

    private QueueInfo read(Attributes settings) {
        boolean isDefault = settings.name().equals(server.text("default_queue"));
        QueueInfo queue = QueueInfo.named(settings.name()).withDefault(isDefault);
        queue = queue.withAccess(access(settings, isDefault));
        queue = time(settings, "resources_max.walltime")
                .map(queue::withMaxWallTime)
                .orElse(queue);
        queue = time(settings, "resources_default.walltime")
                .map(queue::withDefaultWallTime)
                .orElse(queue);
        queue = time(settings, "resources_max.cput").map(queue::withMaxCpuTime).orElse(queue);
        queue = size(settings, "resources_max.mem").map(queue::withMaxMemory).orElse(queue);
        queue = count(settings, "resources_max.ncpus")
                .or(() -> count(settings, "resources_max.procct"))
                .map(queue::withMaxCpus)
                .orElse(queue);
        queue = count(settings, "resources_max.nodect").map(queue::withMaxNodes).orElse(queue);
        queue = settings.positive("resources_min.nodect")
                .map(queue::withMinNodes)
                .orElse(queue);
        return nodes.addTo(queue, settings);
    }

    private QueueInfo.Access access(Attributes queue, boolean isDefault) {
        boolean byUser = queue.isTrue("acl_user_enable");
        boolean byGroup = queue.isTrue("acl_group_enable");
        boolean userListed = byUser && admits(queue.list("acl_users"), user);
        boolean eitherWillDo = byUser && byGroup && queue.isTrue("acl_logic_or");
        if (!queue.isTrue("enabled") || queue.isTrue("from_route_only") || excludesUser(queue)) {
            return QueueInfo.Access.CLOSED;
        }
        if (isDefault) {
            return QueueInfo.Access.OPEN;
        }
        if (queue.list("disallowed_types").contains("batch")) {
            return QueueInfo.Access.INTERACTIVE;
        }
        boolean groupListed = byGroup && admits(queue.list("acl_groups"), group.get());
        boolean admitted = eitherWillDo ? userListed || groupListed : byUser == userListed && byGroup == groupListed;
        boolean hasFloor = queue.keys().stream()
                .anyMatch(
                        key -> key.startsWith("resources_min.") && !key.endsWith(".nodect") && !isTrifling(queue, key));
        return admitted
                        && queue.isTrue("started")
                        && !hasFloor
                        && !RESERVATION.matcher(queue.name()).matches()
                ? QueueInfo.Access.OPEN
                : QueueInfo.Access.ON_REQUEST;
    }

    private boolean excludesUser(Attributes queue) {
        return queue.isTrue("acl_user_enable")
                && queue.has("acl_users")
                && !admits(queue.list("acl_users"), user)
                && !(queue.isTrue("acl_group_enable") && queue.isTrue("acl_logic_or"));
    }

    /** A minimum of one CPU or one second keeps no job out. */
    private static boolean isTrifling(Attributes queue, String key) {
        return queue.duration(key).filter(floor -> floor.toSeconds() <= 1).isPresent();
    }

    /** The first entry that matches decides. One may start with a sign, and end in a host. */
    private static boolean admits(List<String> list, String name) {
        for (String entry : list) {
            String who = entry.replaceAll("^[+-]|@.*", "");
            if (who.equals(name) || who.equals("*") || who.isEmpty()) {
                return !entry.startsWith("-");
            }
        }
        return false;
    }

    /** The server's value applies where the queue has none. */
    private Attributes holder(Attributes queue, String key) {
        return queue.has(key) ? queue : server;
    }

    private Optional<Duration> time(Attributes queue, String key) {
        return holder(queue, key).duration(key).filter(time -> !time.isZero());
    }

    private Optional<Memory> size(Attributes queue, String key) {
        return Attributes.size(holder(queue, key).text(key));
    }

    private Optional<Integer> count(Attributes queue, String key) {
        return holder(queue, key).positive(key);
    }
}
