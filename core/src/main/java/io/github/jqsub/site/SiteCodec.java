package io.github.jqsub.site;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Turns a site into {@code name=value} fields and back. A queue's fields follow its name, and a kind of node's GPUs follow it. */
final class SiteCodec {
    private static final String BUILT_IN = "built-in ";

    private SiteCodec() {}

    /** Returns the classes of a site's rules, layout and policy. */
    private static List<Class<?>> code(Site site) {
        return Stream.concat(site.f.rules.stream(), Stream.of(site.f.layout, site.f.policy))
                .filter(part -> part != null
                        && part.getClass() != UnaryOperator.identity().getClass())
                .<Class<?>>map(Object::getClass)
                .toList();
    }

    /** A lambda's class has another name in each JVM, so the class in which it was written stands for it. */
    private static String ownCode(Site site) {
        return code(site).stream()
                .map(type -> type.getName().replaceFirst("\\$\\$Lambda.*", ""))
                .collect(joining(" "));
    }

    static List<String> encode(Site site, List<Site> builtIn) {
        Site.Fields f = site.f;
        List<String> fields = new ArrayList<>();
        BiConsumer<String, Object> add = (name, value) -> fields.add(name + "=" + value);
        add.accept("name", f.name);
        add.accept("dialect", f.dialect);
        add.accept("origin", f.origin);
        add.accept("names-default", f.namesDefaultQueue);
        add.accept("discovered-queues", f.takesDiscoveredQueues);
        add.accept("unit", f.unitCpus + " " + mib(site.unitMemory()));
        if (!code(site).isEmpty()) {
            add.accept(
                    "code",
                    builtIn.stream()
                            .filter(known -> code(known).equals(code(site)))
                            .findFirst()
                            .map(known -> BUILT_IN + known.name())
                            .orElse(ownCode(site)));
        }
        f.storage.forEach(area -> {
            add.accept("storage", area.name());
            add.accept("storage-path", area.shared() + " " + area.backedUp() + " " + area.path());
        });
        f.directives.forEach(directive -> add.accept("directive", directive));
        f.omitted.forEach(setting -> add.accept("omit", setting));
        site.launcher().ifPresent(words -> {
            add.accept("own-launcher", true);
            words.forEach(word -> add.accept("launcher", word));
        });
        f.prefix.forEach(word -> add.accept("prefix", word));
        site.account().ifPresent(account -> add.accept("default-account", account));
        site.setup().forEach(line -> add.accept("setup", line));
        site.environment().forEach((name, value) -> {
            add.accept("variable", name);
            add.accept("variable-value", value);
        });
        f.properties.forEach((name, value) -> {
            add.accept("property", name);
            add.accept("property-value", value);
        });
        f.queues.forEach(queue -> encode(queue, add));
        return fields;
    }

    private static void encode(QueueInfo queue, BiConsumer<String, Object> add) {
        add.accept("queue", queue.name());
        add.accept("default", queue.isDefault());
        add.accept("whole-nodes", queue.hasWholeNodes());
        add.accept("access", queue.access());
        queue.maxWallTime().ifPresent(time -> add.accept("max-wall-time", time));
        queue.defaultWallTime().ifPresent(time -> add.accept("default-wall-time", time));
        queue.maxCpuTime().ifPresent(time -> add.accept("max-cpu-time", time));
        queue.maxMemory().ifPresent(memory -> add.accept("max-mib", memory.toMib()));
        queue.maxMemoryPerCpu().ifPresent(memory -> add.accept("max-mib-per-cpu", memory.toMib()));
        queue.defaultMemoryPerCpu().ifPresent(memory -> add.accept("default-mib-per-cpu", memory.toMib()));
        queue.reservedAbove().ifPresent(memory -> add.accept("reserved-above-mib", memory.toMib()));
        queue.maxCpus().ifPresent(count -> add.accept("max-cpus", count));
        queue.maxTasks().ifPresent(count -> add.accept("max-tasks", count));
        queue.maxNodes().ifPresent(count -> add.accept("max-nodes", count));
        add.accept("min-nodes", queue.minNodes());
        queue.freeCpus().ifPresent(count -> add.accept("free-cpus", count));
        for (NodeKind kind : queue.nodes()) {
            add.accept("nodes", kind.count() + " " + kind.cpus() + " " + mib(kind.memory()));
            kind.gpus().forEach((type, count) -> add.accept("gpus", count + " " + type));
        }
        queue.hostGroups().forEach(group -> add.accept("host-group", group));
        queue.accounts().forEach(account -> add.accept("account", account));
        queue.directives().forEach(directive -> add.accept("queue-directive", directive));
    }

    private static long mib(Optional<Memory> memory) {
        return memory.map(Memory::toMib).orElse(0L);
    }

    private static Optional<Memory> memory(String mib) {
        return Optional.of(Long.parseLong(mib)).filter(amount -> amount > 0).map(Memory::mib);
    }

    private static <T> ImmutableList<T> plus(List<T> list, T item) {
        return ImmutableList.<T>builder().addAll(list).add(item).build();
    }

    static Site decode(List<String> fields, List<Site> builtIn, Optional<Site> own) {
        Site site = Site.of("", "");
        List<QueueInfo> queues = new ArrayList<>();
        String previous = "";
        for (String field : fields) {
            String name = field.substring(0, field.indexOf('='));
            String value = field.substring(name.length() + 1);
            if (name.equals("queue")) {
                queues.add(value.isEmpty() ? QueueInfo.unnamed() : QueueInfo.named(value));
            } else if (!queues.isEmpty()) {
                queues.add(decode(queues.remove(queues.size() - 1), name, value));
            } else if (name.equals("code")) {
                site = withCode(site, value, builtIn, own);
            } else {
                site = decode(site, name, value, previous);
            }
            previous = value;
        }
        return site.with(f -> f.queues = ImmutableList.copyOf(queues));
    }

    private static Site withCode(Site site, String code, List<Site> builtIn, Optional<Site> own) {
        Site source = builtIn.stream()
                .filter(known -> code.equals(BUILT_IN + known.name()))
                .findFirst()
                .or(() -> own.filter(given -> code.equals(ownCode(given))))
                .orElseThrow(() -> new JobRejectedException("it was placed at the site " + site
                        + ", which has rules in " + code + ", so connect with that site"));
        return site.with(f -> {
            f.rules = source.f.rules;
            f.layout = source.f.layout;
            f.policy = source.f.policy;
        });
    }

    private static Site decode(Site site, String name, String value, String previous) {
        List<String> words = Splitter.on(' ').limit(3).splitToList(value);
        return switch (name) {
            case "name" -> site.withName(value);
            case "dialect" -> site.with(f -> f.dialect = value);
            case "origin" -> site.with(f -> f.origin = value);
            case "names-default" -> site.with(f -> f.namesDefaultQueue = Boolean.parseBoolean(value));
            case "discovered-queues" -> site.with(f -> f.takesDiscoveredQueues = Boolean.parseBoolean(value));
            case "unit" -> site.withAllocationUnit(Integer.parseInt(words.get(0)), memory(words.get(1)));
            case "storage-path" ->
                site.withStorage(new StorageArea(
                        previous,
                        words.get(2),
                        Boolean.parseBoolean(words.get(0)),
                        Boolean.parseBoolean(words.get(1))));
            case "directive" -> site.withDirective(value);
            case "omit" -> site.omitting(Setting.valueOf(value));
            case "own-launcher" -> site.withLauncher();
            case "launcher" -> site.with(f -> f.launcher = plus(requireNonNull(f.launcher), value));
            case "prefix" -> site.with(f -> f.prefix = plus(f.prefix, value));
            case "default-account" -> site.withAccount(value);
            case "setup" -> site.withSetup(value);
            case "variable-value" -> site.withEnvironment(Map.of(previous, value));
            case "property-value" -> site.withProperty(previous, value);
            default -> site;
        };
    }

    private static QueueInfo decode(QueueInfo queue, String name, String value) {
        List<String> words = Splitter.on(' ').limit(name.equals("gpus") ? 2 : 3).splitToList(value);
        return switch (name) {
            case "default" -> queue.withDefault(Boolean.parseBoolean(value));
            case "whole-nodes" -> queue.withWholeNodes(Boolean.parseBoolean(value));
            case "access" -> queue.withAccess(QueueInfo.Access.valueOf(value));
            case "max-wall-time" -> queue.withMaxWallTime(Duration.parse(value));
            case "default-wall-time" -> queue.withDefaultWallTime(Duration.parse(value));
            case "max-cpu-time" -> queue.withMaxCpuTime(Duration.parse(value));
            case "max-mib" -> queue.withMaxMemory(memory(value).orElseThrow());
            case "max-mib-per-cpu" -> queue.withMaxMemoryPerCpu(memory(value).orElseThrow());
            case "default-mib-per-cpu" ->
                queue.withDefaultMemoryPerCpu(memory(value).orElseThrow());
            case "reserved-above-mib" -> queue.reservedAbove(memory(value).orElseThrow());
            case "max-cpus" -> queue.withMaxCpus(Integer.parseInt(value));
            case "max-tasks" -> queue.withMaxTasks(Integer.parseInt(value));
            case "max-nodes" -> queue.withMaxNodes(Integer.parseInt(value));
            case "min-nodes" -> queue.withMinNodes(Integer.parseInt(value));
            case "free-cpus" -> queue.withFreeCpus(Integer.parseInt(value));
            case "nodes" ->
                queue.withNodes(plus(
                        queue.nodes(),
                        new NodeKind(
                                Integer.parseInt(words.get(0)),
                                Integer.parseInt(words.get(1)),
                                memory(words.get(2)),
                                Map.of())));
            case "gpus" ->
                queue.withNodes(plus(
                        queue.nodes().subList(0, queue.nodes().size() - 1),
                        queue.nodes()
                                .get(queue.nodes().size() - 1)
                                .withGpus(Integer.parseInt(words.get(0)), words.get(1))));
            case "host-group" -> queue.withHostGroups(plus(queue.hostGroups(), value));
            case "account" -> queue.withAccounts(plus(queue.accounts(), value));
            case "queue-directive" -> queue.withDirectives(plus(queue.directives(), value));
            default -> queue;
        };
    }
}
