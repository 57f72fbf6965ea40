package io.github.jqsub.lsf;

import static java.math.RoundingMode.CEILING;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.math.IntMath;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.ResourceRequest.MemoryScope;
import io.github.jqsub.spi.script.Draft;
import io.github.jqsub.spi.script.Option;
import io.github.jqsub.spi.script.Part;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what a script asks for. LSF gets these options as they were written; the request serves the choice of queue and other schedulers. */
final class BsubResources {
    private static final Pattern SLOTS = Pattern.compile("([1-9]\\d{0,8})(?:,\\s*([1-9]\\d{0,8}))?");
    private static final Pattern TIME = Pattern.compile("(?:(\\d{1,9}):)?(\\d{1,9})(/\\S+)?");
    private static final Pattern SPAN =
            Pattern.compile("span\\[\\s*(?:hosts\\s*=\\s*1|(ptile|block)\\s*=\\s*([1-9]\\d{0,8}))\\s*]");
    private static final String SIZE = "(\\d{1,15}(?:\\.\\d{1,9})?)\\s*(?:([KMGTP])B?)?";
    private static final Pattern LIMIT = Pattern.compile("(?i)" + SIZE + "!?");
    private static final Pattern RESERVATION =
            Pattern.compile("rusage\\[\\s*mem\\s*=\\s*(?i)" + SIZE + "(?:/(job|host|task))?\\s*]");
    private static final Pattern GPUS =
            Pattern.compile("num=([1-9]\\d{0,3})(?:/(task|host))?(?::j_exclusive=yes)?(?::gmodel=(\\w+))?(:.*)?");

    private final Draft draft;

    /** The options that are understood, by name, with {@code span} and {@code rusage} for the sections of {@code -R}. */
    private final Map<String, Option> known = new HashMap<>();

    BsubResources(Draft draft) {
        this.draft = draft;
        List.of(Aspect.LAYOUT, Aspect.MEMORY, Aspect.TIME).forEach(draft::origin);
    }

    void add(Option option) {
        switch (option.name()) {
            case "R" -> requirement(option);
            case "n" -> {
                option.matching(SLOTS, "a number of slots, or least,most");
                // Unlike the other options, the first of these counts.
                if (known.containsKey("n")) {
                    draft.ignored(option, "line " + known.get("n").line().number() + " gives the slots");
                }
                known.putIfAbsent("n", option);
                draft.origin(Aspect.LAYOUT, option.text());
            }
            case "M" -> memory("M", option, option.matching(LIMIT, "an amount of memory, such as 4GB"));
            case "W", "c" -> {
                option.matching(TIME, "a time of the form [hours:]minutes");
                understood(option.name(), option, Aspect.TIME);
            }
            default -> {
                if (option.name().equals("x") || GPUS.matcher(option.value()).matches()) {
                    understood(option.name(), option, Aspect.LAYOUT);
                } else {
                    draft.keep(option);
                }
            }
        }
    }

    private void understood(String name, Option option, Aspect aspect) {
        draft.supersede(known.put(name, option), option);
        draft.origin(aspect, option.text());
    }

    /** A requirement with alternatives, or with parts for some of the slots, stays whole. */
    private void requirement(Option option) {
        if (option.value().matches("(?s).*(\\{|]\\s*\\|\\|).*")) {
            draft.keep(option);
            return;
        }
        String rest = Options.SECTION.matcher(option.value()).replaceAll(section -> {
            Option part = section(option, section.group());
            Matcher reservation = RESERVATION.matcher(part.value());
            if (SPAN.matcher(part.value()).matches()) {
                understood("span", part, Aspect.LAYOUT);
            } else if (reservation.matches()) {
                memory("rusage", part, reservation);
            } else {
                return "$0";
            }
            return "";
        });
        if (!rest.isBlank()) {
            draft.keep(rest.equals(option.value()) ? option : section(option, rest.strip()));
        }
    }

    private static Option section(Option whole, String text) {
        return new Option(whole.line(), "R", text, Options.quoted("R", text));
    }

    /** A bare number is in a unit that each site chooses, from KB to TB, so nothing is guessed. */
    private void memory(String name, Option option, Matcher amount) {
        if (amount.group(2) == null) {
            draft.keep(option);
            draft.note(
                    option,
                    JobScript.Kind.NATIVE_ONLY,
                    "counts in a unit that each site chooses; write one, as in 4GB, for other schedulers");
        } else {
            understood(name, option, Aspect.MEMORY);
        }
    }

    private void with(String name, Consumer<Option> reader) {
        Draft.each(Stream.ofNullable(known.get(name)).toList(), reader);
    }

    void finish() {
        with("n", this::slots);
        with("x", option -> draft.request(Part.EXCLUSIVE, option, ResourceRequest::withExclusiveNodes));
        with("rusage", option -> {
            Matcher amount = option.matching(RESERVATION, "");
            MemoryScope scope = switch (Ascii.toLowerCase(Strings.nullToEmpty(amount.group(3)))) {
                case "job" -> MemoryScope.JOB;
                case "task" -> MemoryScope.CPU;
                default -> MemoryScope.NODE;
            };
            if (amount.group(3) == null && slots() > 1) {
                draft.note(
                        option,
                        JobScript.Kind.CHANGED,
                        "counts for each host on other schedulers; some LSF sites count it for each slot");
            }
            setMemory(option, amount, scope);
        });
        if (!known.containsKey("rusage")) {
            with("M", option -> setMemory(option, option.matching(LIMIT, ""), MemoryScope.JOB));
        }
        with(
                "W",
                option -> time(option)
                        .ifPresent(
                                time -> draft.request(Part.WALL_TIME, option, request -> request.withWallTime(time))));
        with(
                "c",
                option -> time(option)
                        .map(time -> time.dividedBy(slots()))
                        .ifPresent(time -> draft.request(Part.CPU_TIME, option, request -> request.withCpuTime(time))));
        with("gpu", this::gpus);
    }

    private int slots() {
        return draft.resources().totalCpus().orElse(1);
    }

    /** Slots on one host are threads, unless the script starts ranks on them. */
    private void slots(Option option) {
        Matcher range = option.matching(SLOTS, "");
        int slots = Integer.parseInt(range.group(1));
        if (range.group(2) != null) {
            draft.note(option, JobScript.Kind.CHANGED, "gets its least number of slots on other schedulers");
        }
        Optional<Matcher> span = Optional.ofNullable(known.get("span")).map(given -> given.matching(SPAN, ""));
        int each = span.map(found -> found.group(2) == null ? slots : Math.min(slots, Integer.parseInt(found.group(2))))
                .orElse(1);
        ResourceRequest request;
        if (each == slots && (slots == 1 || !draft.startsRanks())) {
            request = ResourceRequest.threads(slots);
        } else if (span.isEmpty()) {
            request = ResourceRequest.mpi(slots);
        } else if ("block".equals(span.get().group(1))) {
            request = ResourceRequest.hybrid(IntMath.divide(slots, each, CEILING), each);
        } else {
            request = ResourceRequest.mpi(slots).withTasksPerNode(each);
        }
        draft.cpus(option, request);
        draft.statesAllCpus();
    }

    private void setMemory(Option option, Matcher amount, MemoryScope scope) {
        Option.memory(amount.group(1), Option.binaryUnit(amount.group(2)))
                .ifPresent(memory -> draft.request(Part.MEMORY, option, request -> request.withMemory(memory, scope)));
    }

    /** Zero is no limit. */
    private static Optional<Duration> time(Option option) {
        Matcher parts = option.matching(TIME, "");
        return Optional.of(Duration.ofHours(Option.group(parts, 1)).plusMinutes(Option.group(parts, 2)))
                .filter(time -> !time.isZero());
    }

    private void gpus(Option option) {
        Matcher parts = option.matching(GPUS, "");
        OptionalInt holders = "task".equals(parts.group(2))
                ? OptionalInt.of(slots())
                : draft.resources().nodes();
        if (holders.isEmpty()) {
            draft.note(
                    option, JobScript.Kind.CHANGED, "counts for each host, and for the whole job on other schedulers");
        }
        if (parts.group(4) != null) {
            draft.note(
                    option,
                    JobScript.Kind.CHANGED,
                    "loses " + parts.group(4) + " in a translation and on other schedulers");
        }
        int gpus = Math.multiplyExact(Integer.parseInt(parts.group(1)), holders.orElse(1));
        String type = parts.group(3);
        draft.request(
                Part.GPUS, option, request -> type == null ? request.withGpus(gpus) : request.withGpus(gpus, type));
    }
}
