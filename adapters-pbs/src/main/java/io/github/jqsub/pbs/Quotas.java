package io.github.jqsub.pbs;

import com.google.common.base.Splitter;
import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells a quota that other jobs have used up from one that a job exceeds by itself, for which no wait is long enough. The
 * server refuses both in the same words, which name the kind of quota but not its size.
 */
final class Quotas {
    private static final Pattern RESOURCE = Pattern.compile("limit on resource (\\S+)");
    private static final Pattern EACH = Pattern.compile("per-(user|group|project) limit");
    private static final Pattern NAMED = Pattern.compile("(user|group|project) (\\S+?)(?:'s limit| already)");

    private final Attributes server;
    private final Optional<Attributes> queue;
    private final Map<String, String> asked = new HashMap<>();

    /** Takes the words of a job's directives. */
    Quotas(Attributes server, List<Attributes> queues, List<String> words) {
        this.server = server;
        String name = server.text("default_queue");
        for (int i = 1; i < words.size(); i++) {
            if (words.get(i - 1).equals("-q")) {
                name = words.get(i).replaceFirst("@.*", "");
            } else if (words.get(i - 1).equals("-l")) {
                asked.putAll(assignments(',', words.get(i)));
            }
        }
        String wanted = name;
        queue = queues.stream().filter(each -> each.name().equals(wanted)).findFirst();
    }

    private static Map<String, String> assignments(char separator, String text) {
        Map<String, String> values = new HashMap<>();
        for (String part : Splitter.on(separator).split(text)) {
            int equals = part.indexOf('=');
            if (equals > 0) {
                values.put(part.substring(0, equals), part.substring(equals + 1));
            }
        }
        return values;
    }

    /** Returns the setting that a refusal is about, if one job, or one task of an array, is too much for it. */
    Optional<String> neverMet(String refusal) {
        // The oldest limits, and Torque's only ones, are plain numbers of jobs.
        String plain = refusal.contains("in queue for user") ? "max_user_queuable" : "max_queuable";
        if (Stream.concat(queue.stream(), Stream.of(server))
                .anyMatch(holder -> holder.text(plain).equals("0"))) {
            return Optional.of(plain + " = 0");
        }
        Matcher named = RESOURCE.matcher(refusal);
        Optional<String> resource = named.find() ? Optional.of(named.group(1)) : Optional.empty();
        String key = (refusal.contains("'Q' state") ? "queued_jobs_threshold" : "max_queued")
                + resource.map(name -> "_res." + name).orElse("");
        String start = "[" + entity(refusal) + "=";
        // A job that is refused for a resource has some of it, even where the amount cannot be told.
        long need = resource.flatMap(this::need).orElse(1L);
        return (refusal.contains("complex") ? Optional.of(server) : queue)
                .stream()
                        .flatMap(holder -> holder.list(key).stream())
                        .filter(limit -> limit.startsWith(start) && limit.endsWith("]"))
                        .filter(limit -> Attributes.amount(limit.substring(start.length(), limit.length() - 1))
                                .filter(most -> most < need)
                                .isPresent())
                        .findFirst()
                        .map(limit -> key + " = " + limit);
    }

    private static String entity(String refusal) {
        Matcher each = EACH.matcher(refusal);
        if (each.find()) {
            return each.group(1).charAt(0) + ":PBS_GENERIC";
        }
        Matcher named = NAMED.matcher(refusal);
        return named.find() ? named.group(1).charAt(0) + ":" + named.group(2) : "o:PBS_ALL";
    }

    private Optional<Long> need(String resource) {
        String fallback = "resources_default." + resource;
        return Attributes.amount(asked.getOrDefault(resource, ""))
                .or(() -> inChunks(resource))
                .or(() -> Attributes.amount(
                        queue.filter(own -> own.has(fallback)).orElse(server).text(fallback)));
    }

    private Optional<Long> inChunks(String resource) {
        return Splitter.on('+')
                .omitEmptyStrings()
                .splitToStream(asked.getOrDefault("select", ""))
                .flatMap(chunk -> {
                    Optional<Long> each = resource.equals("nodect")
                            ? Optional.of(1L)
                            : Attributes.amount(assignments(':', chunk).getOrDefault(resource, ""));
                    long count = Optional.ofNullable(Longs.tryParse(chunk.replaceFirst(":.*", "")))
                            .orElse(1L);
                    return each.map(amount -> LongMath.saturatedMultiply(amount, count)).stream();
                })
                .reduce(LongMath::saturatedAdd);
    }
}
