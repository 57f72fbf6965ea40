package io.github.jqsub.site;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.io.MoreFiles;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.text.TextFile;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a site from a properties file. Keys ignore letter case, hyphens and underscores; names in them do not. */
final class SiteFile {
    private static final int MAX_BYTES = 1 << 20;
    private static final int MAX_KEYS = 2000;
    private static final Pattern COMMENT = Pattern.compile("(?:^|\\s)#");
    private static final Pattern EXPANSION = Pattern.compile("\\$\\{?[A-Z_]{2}|(?:^|:)~/");
    private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();
    private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();

    private static final Map<String, BiFunction<QueueInfo, String, QueueInfo>> QUEUE_KEYS =
            ImmutableMap.<String, BiFunction<QueueInfo, String, QueueInfo>>builder()
                    .put("default", (q, v) -> q.withDefault(SiteValues.flag(v)))
                    .put("wholeNodes", (q, v) -> q.withWholeNodes(SiteValues.flag(v)))
                    .put("access", (q, v) -> q.withAccess(SiteValues.constant(QueueInfo.Access.class, v)))
                    .put("maxWallTime", (q, v) -> q.withMaxWallTime(SiteValues.time(v)))
                    .put("defaultWallTime", (q, v) -> q.withDefaultWallTime(SiteValues.time(v)))
                    .put("maxCpuTime", (q, v) -> q.withMaxCpuTime(SiteValues.time(v)))
                    .put("maxMemory", (q, v) -> q.withMaxMemory(Memory.parse(v)))
                    .put("maxMemoryPerCpu", (q, v) -> q.withMaxMemoryPerCpu(Memory.parse(v)))
                    .put("defaultMemoryPerCpu", (q, v) -> q.withDefaultMemoryPerCpu(Memory.parse(v)))
                    .put("reservedAbove", (q, v) -> q.reservedAbove(Memory.parse(v)))
                    .put("maxCpus", (q, v) -> q.withMaxCpus(SiteValues.count(v)))
                    .put("maxTasks", (q, v) -> q.withMaxTasks(SiteValues.count(v)))
                    .put("maxNodes", (q, v) -> q.withMaxNodes(SiteValues.count(v)))
                    .put("minNodes", (q, v) -> q.withMinNodes(SiteValues.count(v)))
                    .put("nodes", (q, v) -> q.withNodes(SiteValues.nodes(v)))
                    .put("accounts", (q, v) -> q.withAccounts(LIST.splitToList(v)))
                    .put("hostGroups", (q, v) -> q.withHostGroups(LIST.splitToList(v)))
                    .put("directives", (q, v) -> q.withDirectives(lines(v)))
                    .buildOrThrow();

    private final Path file;
    private final Set<String> identities = new HashSet<>();
    private final Map<String, String> entries = new LinkedHashMap<>();

    private int setupLines;

    private SiteFile(Path file) {
        this.file = file;
    }

    static Site read(Path file, Function<String, Optional<Site>> builtIn) {
        SiteFile reader = new SiteFile(file);
        reader.load();
        Site site = reader.start(builtIn);
        site = reader.take("queues", site, SiteFile::withQueues);
        for (Map.Entry<String, String> entry : reader.entries.entrySet()) {
            site = reader.applied(entry, site, (old, value) -> apply(old, entry.getKey(), value));
        }
        return site.with(f -> f.file = file.toAbsolutePath());
    }

    static List<String> addresses(Path file) {
        SiteFile reader = new SiteFile(file);
        reader.load();
        return reader.entries.entrySet().stream()
                .filter(entry -> identity(entry.getKey()).equals("address"))
                .flatMap(entry -> LIST.splitToStream(entry.getValue()))
                .toList();
    }

    /** {@link Properties} alone would forget the order, and let a repeated key pass. */
    private void load() {
        Properties collector = new Properties() {
            private static final long serialVersionUID = 1;

            @Override
            public synchronized @Nullable Object put(Object key, Object value) {
                add(
                        CharMatcher.whitespace().trimFrom((String) key),
                        CharMatcher.whitespace().trimFrom((String) value));
                return null;
            }
        };
        try {
            collector.load(new StringReader(TextFile.read(file, MAX_BYTES)));
        } catch (IOException | IllegalArgumentException e) {
            throw new SchedulerException(file + ": " + e.getMessage(), e);
        }
    }

    private void add(String key, String value) {
        String identity = identity(key);
        if (identity.equals("setup")) { // It may be repeated, and is shell text, with quotes and comments of its own.
            entries.merge(identity, value, (earlier, later) -> earlier + "\n" + later);
            checkArgument(++setupLines <= MAX_KEYS, "a site may have at most %s set-up lines", MAX_KEYS);
            return;
        }
        checkArgument(identities.add(identity), "%s is given twice", key);
        checkArgument(identities.size() <= MAX_KEYS, "a site may have at most %s keys", MAX_KEYS);
        checkArgument(!value.startsWith("\"") && !value.startsWith("'"), "%s: write the value without quotes", key);
        checkArgument(
                identity.endsWith("directives") || !COMMENT.matcher(value).find(),
                "%s: a comment needs a line of its own",
                key);
        entries.put(key, value);
    }

    /** Returns what all spellings of a key have in common. */
    private static String identity(String key) {
        List<String> parts = Lists.newArrayList(Splitter.on('.').split(key));
        parts.set(0, SiteValues.plain(parts.get(0)));
        if (parts.get(0).equals("queue")) {
            parts.set(parts.size() - 1, SiteValues.plain(parts.get(parts.size() - 1)));
        }
        return String.join(".", parts);
    }

    private Site start(Function<String, Optional<Site>> builtIn) {
        Site blank = Site.of(MoreFiles.getNameWithoutExtension(file), "");
        Site site = take(
                "base",
                blank,
                (unused, name) -> builtIn.apply(Ascii.toLowerCase(name))
                        .orElseThrow(() -> new IllegalArgumentException("there is no built-in site \"" + name + "\"")));
        site = take("dialect", site, SiteFile::withDialect);
        site = take(
                "address",
                site,
                (base, value) -> each(
                        base,
                        LIST.splitToList(value),
                        (old, address) -> withDialect(old, address.replaceFirst("\\+.*", ""))));
        if (site.dialect().isEmpty()) {
            throw new SchedulerException(
                    file
                            + ": give a dialect (dialect = slurm), an address (address = slurm) or a built-in site (base = hydra)");
        }
        return site;
    }

    private static Site withDialect(Site base, String value) {
        String dialect = Ascii.toLowerCase(value);
        checkArgument(dialect.matches("[a-z][a-z0-9]*"), "must be an address word, such as slurm, got \"%s\"", value);
        checkArgument(
                base.dialect().isEmpty() || base.dialect().equals(dialect),
                "%s runs %s, not %s",
                base.name(),
                base.dialect(),
                value);
        return base.dialect().isEmpty() ? Site.of(base.name(), dialect).withDiscoveredQueues() : base;
    }

    /** Applies and removes a key that others depend on, wherever in the file it stands. */
    private Site take(String key, Site site, BiFunction<Site, String, Site> change) {
        for (Map.Entry<String, String> entry : entries.entrySet()) {
            if (SiteValues.plain(entry.getKey()).equals(key)) {
                Site changed = applied(entry, site, change);
                entries.remove(entry.getKey());
                return changed;
            }
        }
        return site;
    }

    private Site applied(Map.Entry<String, String> entry, Site site, BiFunction<Site, String, Site> change) {
        try {
            return change.apply(site, entry.getValue());
        } catch (IllegalArgumentException e) {
            throw new SchedulerException(
                    file + ": " + Ascii.truncate(entry.getKey(), 200, "...") + ": " + e.getMessage(), e);
        }
    }

    private static Site withQueues(Site site, String names) {
        for (String name : bounded(LIST.splitToList(names))) {
            site = site.queue(name).isPresent() ? site : site.withQueue(QueueInfo.named(name));
        }
        return site;
    }

    private static Site apply(Site site, String key, String value) {
        int dot = key.indexOf('.');
        String rest = key.substring(dot + 1);
        if (dot > 0) {
            return switch (SiteValues.plain(key.substring(0, dot))) {
                case "queue" -> withQueueKey(site, rest, value);
                case "storage" -> site.withStorage(SiteValues.storage(rest, LIST.splitToList(value)));
                case "property" -> site.withProperty(rest, value);
                case "env" -> {
                    checkArgument(
                            !EXPANSION.matcher(value).find(),
                            "the value is taken as it stands, so for $ or ~ write setup = export %s=...",
                            rest);
                    yield site.withEnvironment(Map.of(rest, value));
                }
                default -> throw unknownKey();
            };
        }
        return switch (SiteValues.plain(key)) {
            case "name" -> {
                checkArgument(!value.isEmpty(), "must not be empty");
                yield site.withName(value);
            }
            case "unitcpus" -> site.withAllocationUnit(SiteValues.count(value), site.unitMemory());
            case "unitmemory" -> site.withAllocationUnit(site.unitCpus(), Optional.of(Memory.parse(value)));
            case "launcher" -> site.withLauncher(Iterables.toArray(WORDS.split(value), String.class));
            case "prefix" -> site.withPrefix(Iterables.toArray(WORDS.split(value), String.class));
            case "account" -> site.withAccount(value);
            case "setup" -> site.withSetup(lines(value).toArray(String[]::new));
            case "omit" ->
                each(site, LIST.splitToList(value), (s, v) -> s.omitting(SiteValues.constant(Setting.class, v)));
            case "directives" -> each(site, lines(value), Site::withDirective);
            default -> throw unknownKey();
        };
    }

    private static Site each(Site site, List<String> values, BiFunction<Site, String, Site> change) {
        for (String value : bounded(values)) {
            site = change.apply(site, value);
        }
        return site;
    }

    private static List<String> bounded(List<String> values) {
        checkArgument(values.size() <= 500, "may list at most 500 items, got %s", values.size());
        return values;
    }

    private static List<String> lines(String value) {
        return Splitter.on('\n').trimResults().omitEmptyStrings().splitToList(value);
    }

    private static IllegalArgumentException unknownKey() {
        return new IllegalArgumentException(
                "unknown key. The keys are address, base, dialect, name, queues, queue.NAME.KEY, "
                        + "account, setup, env.NAME, unitCpus, unitMemory, launcher, prefix, omit, directives, storage.NAME and property.NAME");
    }

    /** A queue's name may hold dots. Without a name, the key is for the queue that has none. */
    private static Site withQueueKey(Site site, String rest, String value) {
        int dot = rest.lastIndexOf('.');
        String name = rest.substring(0, Math.max(0, dot));
        String key = SiteValues.plain(rest.substring(dot + 1));
        QueueInfo queue = site.queue(name)
                .or(() ->
                        site.queues().isEmpty() && name.isEmpty() ? Optional.of(QueueInfo.unnamed()) : Optional.empty())
                .orElseThrow(() -> new IllegalArgumentException("there is no queue \"" + name + "\" among "
                        + Lists.transform(site.queues(), QueueInfo::name) + "; list a new one under the key queues"));
        return QUEUE_KEYS.entrySet().stream()
                .filter(known -> SiteValues.plain(known.getKey()).equals(key))
                .findFirst()
                .map(known -> site.withQueue(known.getValue().apply(queue, value)))
                .orElseThrow(() -> new IllegalArgumentException(
                        "unknown key. A queue's keys are " + String.join(", ", QUEUE_KEYS.keySet())));
    }
}
