package io.github.jqsub.qcdoc;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CaseFormat;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.qcdoc.controller.NodeWording;
import io.github.jqsub.qcdoc.controller.Wording;
import io.github.jqsub.qcdoc.support.TextSettings;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The command line of {@link Protection}. */
final class ProtectCommand {
    enum Option {
        MAX_IDLE,
        CHECK_EVERY,
        WATCH,
        NAMES,
        MAX_RESTARTS,
        HEALTH,
        RESET,
        INTEGRITY_TEST,
        LIMITS,
        SYSFS,
        MAIL;

        @Override
        public String toString() {
            return "--" + CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.LOWER_HYPHEN, name());
        }
    }

    private static final ImmutableMap<String, Option> OPTIONS =
            Maps.uniqueIndex(List.of(Option.values()), Option::toString);
    private static final String USAGE = "usage: Protection --max-idle SECONDS [OPTION VALUE]... -- COMMAND...,"
            + " where the options are " + String.join(" ", OPTIONS.keySet());

    private final ListMultimap<Option, String> values = ArrayListMultimap.create();
    private final TextSettings settings;
    private final List<String> command;
    private final Map<String, String> environment;

    ProtectCommand(List<String> arguments, Map<String, String> environment) {
        this.environment = environment;
        Map<String, String> last = new HashMap<>();
        int next = 0;
        for (; next + 1 < arguments.size() && !arguments.get(next).equals("--"); next += 2) {
            Option option = OPTIONS.get(arguments.get(next));
            checkArgument(option != null, "%s is no option; %s", arguments.get(next), USAGE);
            values.put(option, arguments.get(next + 1));
            last.put(option.toString(), arguments.get(next + 1));
        }
        checkArgument(next + 1 < arguments.size(), "the command is missing; %s", USAGE);
        command = arguments.subList(next + 1, arguments.size());
        settings = new TextSettings(last);
    }

    RecoveryController.Builder controller() {
        IdleWatch watch = watch();
        LinuxNode node = node();
        JobContext.current().onWarning(node::warn);
        Wording wording = new NodeWording(
                values.containsKey(Option.HEALTH),
                values.containsKey(Option.RESET),
                values.containsKey(Option.INTEGRITY_TEST));
        RecoveryController.Builder builder = RecoveryController.builder(
                        node,
                        last(Option.LIMITS).map(Path::of).map(ErrorLimits::read).orElse(LinuxNode.DEFAULT_LIMITS))
                .watch(watch)
                .wording(wording);
        settings.count(Option.MAX_RESTARTS.toString()).ifPresent(builder::maxPowerCycles);
        if (values.containsKey(Option.MAIL)) {
            builder.notifier(Sendmail.to(values.get(Option.MAIL), Transport.local(environment), wording));
        }
        return builder;
    }

    private LinuxNode node() {
        LinuxNode.Builder node = LinuxNode.running(command).environment(environment);
        values.get(Option.HEALTH).forEach(node::healthCommand);
        last(Option.RESET).ifPresent(node::resetCommand);
        last(Option.INTEGRITY_TEST).ifPresent(node::integrityTest);
        last(Option.SYSFS).map(Path::of).ifPresent(node::sysfs);
        return node.build();
    }

    private IdleWatch watch() {
        Duration maxIdle = settings.positiveSeconds(Option.MAX_IDLE.toString())
                .orElseThrow(() -> new IllegalArgumentException(Option.MAX_IDLE + " is missing; " + USAGE));
        List<Path> files =
                values.containsKey(Option.WATCH) ? Lists.transform(values.get(Option.WATCH), this::ofTask) : output();
        checkArgument(!files.isEmpty(), "the output goes to no file, so %s must name one", Option.WATCH);
        IdleWatch watch = IdleWatch.of(maxIdle, files.toArray(Path[]::new));
        watch = last(Option.NAMES).map(this::ofTask).map(watch::switchedBy).orElse(watch);
        return settings.positiveSeconds(Option.CHECK_EVERY.toString())
                .map(watch::checkingEvery)
                .orElse(watch);
    }

    private Path ofTask(String file) {
        return Path.of(file.replace("{index}", environment.getOrDefault("JQSUB_INDEX", "{index}")));
    }

    private static List<Path> output() {
        Set<Path> files = new LinkedHashSet<>();
        for (String stream : List.of("/proc/self/fd/1", "/proc/self/fd/2")) {
            try {
                files.add(Path.of(stream).toRealPath());
            } catch (IOException e) {
                // It is a pipe, or closed.
            }
        }
        return files.stream().filter(Files::isRegularFile).toList();
    }

    private Optional<String> last(Option option) {
        return values.get(option).stream().reduce((earlier, later) -> later);
    }
}
