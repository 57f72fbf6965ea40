package io.github.jqsub.tests.faults;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A transport that loses the answers of submit commands, garbles those of status commands, and shows exit records late. */
final class FaultyTransport implements Transport {
    static final String TIMED_OUT = "submits that timed out after taking effect";
    static final String GARBLED = "garbled status answers";
    static final String DELAYED = "delayed exit records";

    private static final Pattern RECORD = Pattern.compile(".*/\\d+\\.\\d+");

    private final Transport real;
    private final Random random;
    private final Consumer<String> tally;
    private final Map<String, Instant> visible = new ConcurrentHashMap<>();

    FaultyTransport(Transport real, long seed, Consumer<String> tally) {
        this.real = real;
        this.random = new Random(seed);
        this.tally = tally;
    }

    @Override
    public CommandResult run(Command command) {
        CommandResult result = real.run(command);
        String program = command.words().get(0);
        if (result.succeeded() && Set.of("sbatch", "qsub").contains(program) && random.nextInt(4) == 0) {
            tally.accept(TIMED_OUT);
            return new CommandResult(command, OptionalInt.empty(), "", "");
        }
        if (result.succeeded()
                && Set.of("squeue", "qstat", "sacct", "qacct").contains(program)
                && random.nextInt(4) == 0) {
            tally.accept(GARBLED);
            String cut =
                    result.stdout().substring(0, random.nextInt(result.stdout().length() + 1));
            return new CommandResult(
                    command, OptionalInt.of(random.nextInt(2)), random.nextBoolean() ? cut : "<<?! 7\n" + cut, "");
        }
        return result;
    }

    /** A tenth of the records are missing for up to five seconds after they were first there. */
    private Optional<String> late(String file, Optional<String> text) {
        if (text.isEmpty() || !RECORD.matcher(file).matches()) {
            return text;
        }
        Instant from = visible.computeIfAbsent(file, key -> {
            if (random.nextInt(10) != 0) {
                return Instant.EPOCH;
            }
            tally.accept(DELAYED);
            return Instant.now().plusMillis(random.nextInt(5000));
        });
        return text.filter(whole -> Instant.now().isAfter(from));
    }

    @Override
    public ClusterFiles files() {
        ClusterFiles files = real.files();
        return com.google.common.reflect.Reflection.newProxy(ClusterFiles.class, (proxy, method, arguments) -> {
            if (method.getName().equals("read") && arguments[0] instanceof List<?> list) {
                List<String> names = Lists.transform(list, String::valueOf);
                return Streams.zip(names.stream(), files.read(names).stream(), this::late)
                        .toList();
            }
            try {
                return method.invoke(files, arguments);
            } catch (java.lang.reflect.InvocationTargetException e) {
                throw requireNonNull(e.getCause());
            }
        });
    }

    @Override
    public boolean has(String program) {
        return real.has(program);
    }

    @Override
    public Map<String, String> environment() {
        return real.environment();
    }

    @Override
    public String user() {
        return real.user();
    }

    @Override
    public String directory() {
        return real.directory();
    }

    @Override
    public ZoneId zone() {
        return real.zone();
    }

    @Override
    public boolean isRemote() {
        return real.isRemote();
    }

    @Override
    public void close() {
        real.close();
    }
}
