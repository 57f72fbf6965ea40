package io.github.jqsub.engine.spool;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.github.jqsub.api.Chunk;
import io.github.jqsub.api.Dependency;
import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Origin;
import io.github.jqsub.api.Origin.Aspect;
import io.github.jqsub.api.Program;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Signal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** Turns a spec into {@code name=value} fields and back. A list repeats its name; what was not stated is left out. */
public final class SpecCodec {
    static final String ORIGIN = "origin";

    private SpecCodec() {}

    static String field(Aspect aspect) {
        return ORIGIN + "." + Ascii.toLowerCase(aspect.name());
    }

    /** Returns the fields of a spec, with each parent under the name that {@code parents} gives it. */
    public static List<String> encode(JobSpec spec, Function<Dependency, String> parents) {
        Fields out = new Fields();
        out.add("key", spec.key());
        out.add("name", spec.name());
        encode(spec.program(), out);
        encode(spec.resources(), out);
        out.add("queue", spec.queue());
        out.add("account", spec.account());
        out.add("directory", spec.directory());
        for (Map.Entry<String, String> variable : spec.environment().entrySet()) {
            out.add("env." + variable.getKey(), variable.getValue());
        }
        out.flag("clean-environment", !spec.inheritsEnvironment());
        out.addAll("setup", spec.setup());
        out.add("stdin", spec.stdin());
        out.add("stdout", spec.stdout());
        out.add("stderr", spec.stderr());
        out.flag("joined", spec.joinsOutput());
        out.addAll("input", spec.inputs());
        out.addAll("output", spec.outputs());
        if (spec.mail().isPresent()) {
            out.add("mail", spec.mail().get().address());
            out.addAll("mail-event", spec.mail().get().events());
        }
        out.flag("hold", spec.isHeld());
        out.add("start", spec.startTime());
        out.flag("rerunnable", spec.isRerunnable());
        spec.tags().forEach((name, value) -> out.addAll("tag", List.of(name, value)));
        out.add("array", spec.array());
        out.add("throttle", spec.throttle());
        for (Dependency on : spec.dependencies()) {
            out.add(on.needsSuccess() ? "after-success" : "after-end", parents.apply(on));
        }
        out.add("warning", spec.warningBefore());
        if (spec.warningSignal() != Signal.USR1) {
            out.add("warning-signal", spec.warningSignal());
        }
        if (spec.retry().isPresent()) {
            encode(spec.retry().get(), out);
        }
        out.flag("own-launcher", spec.launcher().isPresent());
        out.addAll("launcher", spec.launcher().orElse(List.of()));
        out.addAll("prefix", spec.prefix());
        out.addAll("supervisor", spec.supervisor());
        for (NativeOption option : spec.options()) {
            out.addAll("option", List.of(option.dialect(), option.name(), option.value()));
        }
        if (spec.origin().isPresent()) {
            encode(spec.origin().get(), out);
        }
        return out.list;
    }

    private static void encode(Retry retry, Fields out) {
        out.addAll("retry", List.of(retry.attempts(), retry.memoryFactor(), retry.timeFactor()));
        out.add("retry-while-exit-code", retry.exitCode());
        out.add("retry-until", retry.test());
        out.add("retry-pause", retry.pause());
    }

    private static void encode(Origin origin, Fields out) {
        out.add(ORIGIN, origin.dialect());
        origin.aspects().forEach((aspect, texts) -> {
            out.add(field(aspect), texts.size());
            out.addAll(field(aspect), texts);
        });
    }

    private static void encode(Program program, Fields out) {
        if (program instanceof Program.Exec exec) {
            out.addAll("command", exec.words());
        } else if (program instanceof Program.Bash bash) {
            out.add("shell", bash.text());
        } else if (program instanceof Program.Script script) {
            out.addAll("interpreter", script.interpreter());
            out.add("script", script.text());
        } else if (program instanceof Program.Java java) {
            out.add("java", java.main());
            out.addAll("argument", java.arguments());
            out.addAll("jvm-option", java.options());
        }
    }

    private static void encode(ResourceRequest request, Fields out) {
        switch (request.shape()) {
            case SINGLE -> {}
            case WHOLE_NODES -> out.add("whole-nodes", request.tasks());
            case MPI -> {
                out.add("tasks", request.tasks());
                out.add("tasks-per-node", request.tasksPerNode());
                request.minNodes()
                        .ifPresent(min -> out.addAll(
                                "nodes", List.of(min, request.maxNodes().orElse(min))));
            }
            case CHUNKS ->
                request.chunkList()
                        .forEach(chunk -> out.addAll(
                                "chunk",
                                List.of(
                                        chunk.count(),
                                        chunk.cpus(),
                                        chunk.tasks(),
                                        chunk.memory().map(Memory::toMib).orElse(0L),
                                        chunk.gpus())));
        }
        if (request.threadsPerTask() > 1) {
            out.add("threads", request.threadsPerTask());
        }
        out.flag("exclusive", request.isExclusive());
        if (request.memory().isPresent()) {
            out.addAll("memory-mib", List.of(request.memory().get().toMib(), request.memoryScope()));
        }
        out.add("wall-time", request.wallTime());
        out.add("cpu-time", request.cpuTime());
        if (request.gpus() > 0 && request.chunkList().isEmpty()) {
            out.add("gpus", request.gpus());
            out.add("gpu-type", request.gpuType());
        }
    }

    /** Reads what {@link #encode} wrote with the parents' ids. A Java program's path is no field, since it may change under a key. */
    static JobSpec decode(List<String> fields, JavaPath path) {
        Map<String, List<String>> in = byName(fields);
        JobSpec spec = JobSpec.of(program(in, path)).withResources(resources(in));
        Map<String, String> environment = new LinkedHashMap<>();
        for (Map.Entry<String, List<String>> field : in.entrySet()) {
            List<String> values = field.getValue();
            String value = values.get(0);
            if (field.getKey().startsWith("env.")) {
                environment.put(field.getKey().substring("env.".length()), value);
            }
            spec = switch (field.getKey()) {
                case "key" -> spec.withKey(value);
                case "name" -> spec.withName(value);
                case "queue" -> spec.withQueue(value);
                case "account" -> spec.withAccount(value);
                case "directory" -> spec.withDirectory(Path.of(value));
                case "clean-environment" -> spec.withoutInheritedEnvironment();
                case "setup" -> spec.withSetup(values.toArray(String[]::new));
                case "stdin" -> spec.withStdin(Path.of(value));
                case "stdout" -> spec.withStdout(Path.of(value));
                case "stderr" -> spec.withStderr(Path.of(value));
                case "joined" -> spec.withJoinedOutput();
                case "input" -> spec.withInputs(paths(values));
                case "output" -> spec.withOutputs(paths(values));
                case "mail" ->
                    spec.withMail(
                            value,
                            all(in, "mail-event").stream()
                                    .map(Mail.Event::valueOf)
                                    .toArray(Mail.Event[]::new));
                case "hold" -> spec.withHold();
                case "start" -> spec.withStartTime(Instant.parse(value));
                case "rerunnable" -> spec.asRerunnable();
                case "tag" -> withTags(spec, values);
                case "array" -> spec.asArray(Indices.parse(value));
                case "throttle" -> spec.withThrottle(Integer.parseInt(value));
                case "after-success" ->
                    spec.afterSuccessOf(values.stream().map(JobId::parse).toArray(JobId[]::new));
                case "after-end" ->
                    spec.afterEndOf(values.stream().map(JobId::parse).toArray(JobId[]::new));
                case "warning" ->
                    spec.withWarningBefore(
                            Duration.parse(value),
                            first(in, "warning-signal").map(Signal::valueOf).orElse(Signal.USR1));
                case "retry" ->
                    spec.withRetry(new Retry(
                            Integer.parseInt(value),
                            Double.parseDouble(values.get(1)),
                            Double.parseDouble(values.get(2)),
                            all(in, "retry-while-exit-code").stream()
                                    .mapToInt(Integer::parseInt)
                                    .findFirst(),
                            first(in, "retry-until"),
                            first(in, "retry-pause").map(Duration::parse)));
                case "own-launcher" -> spec.withLauncher(all(in, "launcher").toArray(String[]::new));
                case "prefix" -> spec.withPrefix(values.toArray(String[]::new));
                case "supervisor" -> spec.withSupervisor(values);
                case "option" ->
                    spec.withOptions(Lists.partition(values, 3).stream()
                            .map(option -> new NativeOption(option.get(0), option.get(1), option.get(2)))
                            .toArray(NativeOption[]::new));
                default -> spec;
            };
        }
        spec = environment.isEmpty() ? spec : spec.withEnvironment(environment);
        return in.containsKey(ORIGIN) ? spec.withOrigin(origin(in)) : spec;
    }

    private static Path[] paths(List<String> values) {
        return values.stream().map(Path::of).toArray(Path[]::new);
    }

    private static Optional<String> first(Map<String, List<String>> in, String name) {
        return all(in, name).stream().findFirst();
    }

    private static Origin origin(Map<String, List<String>> in) {
        Map<Aspect, List<String>> aspects = new EnumMap<>(Aspect.class);
        for (Aspect aspect : Aspect.values()) {
            List<String> counted = all(in, field(aspect));
            if (!counted.isEmpty()) {
                aspects.put(aspect, counted.subList(1, counted.size()));
            }
        }
        return new Origin(all(in, ORIGIN).get(0), aspects);
    }

    private static JobSpec withTags(JobSpec spec, List<String> pairs) {
        JobSpec tagged = spec;
        for (List<String> tag : Lists.partition(pairs, 2)) {
            tagged = tagged.withTag(tag.get(0), tag.get(1));
        }
        return tagged;
    }

    private static Program program(Map<String, List<String>> in, JavaPath path) {
        if (in.containsKey("java")) {
            return new Program.Java(all(in, "java").get(0), all(in, "argument"), all(in, "jvm-option"), path);
        }
        if (in.containsKey("command")) {
            return new Program.Exec(all(in, "command"));
        }
        return in.containsKey("shell")
                ? new Program.Bash(all(in, "shell").get(0))
                : new Program.Script(all(in, "interpreter"), all(in, "script").get(0));
    }

    private static ResourceRequest resources(Map<String, List<String>> in) {
        int threads = in.containsKey("threads") ? number(in, "threads", 0) : 1;
        ResourceRequest request = threads == 1 ? ResourceRequest.serial() : ResourceRequest.threads(threads);
        for (Map.Entry<String, List<String>> field : in.entrySet()) {
            String name = field.getKey();
            List<String> values = field.getValue();
            request = switch (name) {
                case "whole-nodes" -> ResourceRequest.wholeNodes(number(in, name, 0));
                case "tasks" -> ResourceRequest.hybrid(number(in, name, 0), threads);
                case "tasks-per-node" -> request.withTasksPerNode(number(in, name, 0));
                case "nodes" -> request.withNodes(number(in, name, 0), number(in, name, 1));
                case "chunk" ->
                    ResourceRequest.chunks(Lists.partition(values, 5).stream()
                            .map(SpecCodec::chunk)
                            .toArray(Chunk[]::new));
                case "exclusive" -> request.withExclusiveNodes();
                case "memory-mib" ->
                    request.withMemory(
                            Memory.mib(Long.parseLong(values.get(0))),
                            ResourceRequest.MemoryScope.valueOf(values.get(1)));
                case "wall-time" -> request.withWallTime(Duration.parse(values.get(0)));
                case "cpu-time" -> request.withCpuTime(Duration.parse(values.get(0)));
                case "gpus" -> request.withGpus(number(in, name, 0));
                case "gpu-type" -> request.withGpus(request.gpus(), values.get(0));
                default -> request;
            };
        }
        return request;
    }

    private static Chunk chunk(List<String> values) {
        return new Chunk(
                Integer.parseInt(values.get(0)),
                Integer.parseInt(values.get(1)),
                Integer.parseInt(values.get(2)),
                Optional.of(Long.parseLong(values.get(3)))
                        .filter(mib -> mib > 0)
                        .map(Memory::mib),
                Integer.parseInt(values.get(4)));
    }

    static Map<String, List<String>> byName(List<String> fields) {
        Map<String, List<String>> byName = new LinkedHashMap<>();
        for (String field : fields) {
            int equals = field.indexOf('=');
            byName.computeIfAbsent(field.substring(0, equals), name -> new ArrayList<>(2))
                    .add(field.substring(equals + 1));
        }
        return byName;
    }

    static List<String> all(Map<String, List<String>> in, String name) {
        return in.getOrDefault(name, List.of());
    }

    private static int number(Map<String, List<String>> in, String name, int position) {
        return Integer.parseInt(all(in, name).get(position));
    }

    private static final class Fields {
        final List<String> list = new ArrayList<>();

        void add(String name, Object value) {
            list.add(name.concat("=").concat(value.toString()));
        }

        void add(String name, Optional<?> value) {
            if (value.isPresent()) {
                add(name, value.get());
            }
        }

        void add(String name, OptionalInt value) {
            if (value.isPresent()) {
                add(name, value.getAsInt());
            }
        }

        void addAll(String name, Collection<?> values) {
            if (!values.isEmpty()) {
                for (Object value : values) {
                    add(name, value);
                }
            }
        }

        void flag(String name, boolean isSet) {
            if (isSet) {
                add(name, "yes");
            }
        }
    }
}
