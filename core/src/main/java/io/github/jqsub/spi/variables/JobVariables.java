package io.github.jqsub.spi.variables;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Enums;
import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableListMultimap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The environment variables by which one scheduler describes a job to its program. {@code JobContext} reads them, and a program
 * that submits from inside a job does not pass them on. Immutable.
 */
public final class JobVariables {
    /** No variables. */
    public static final JobVariables NONE = new JobVariables(ImmutableListMultimap.of(), name -> false);

    /** The variable in which a job of jqsub's finds the {@link #toString} of its scheduler's, so that it needs no adapter. */
    public static final String PASSED_IN = "JQSUB_VARIABLES";

    /** What a variable holds. */
    public enum Meaning {
        /** The job's id. A process in which it is set belongs to a job. */
        ID,
        /** Anything; it must be set too, where the id's name is one that other programs use. */
        MARK,
        /** The index of a task of an array. */
        INDEX,
        /** The same where indices start at 1, and a plain job has 0. Any other value counts as one of {@link #INDEX}. */
        INDEX_OR_ZERO,
        /** The hosts, with ranges such as {@code n[01-04]}. */
        HOST_RANGES,
        /** The path of a file that has a host's name on one line for each CPU. */
        CPU_FILE,
        /** The path of a file that has a line for each host, with its name and its number of CPUs. */
        SLOT_FILE,
        /** The path of a file that has a host's name on one line for each process. */
        TASK_FILE,
        /** A host's name for each process, with blanks between. */
        TASK_LIST,
        /** The CPUs on this node. */
        NODE_CPUS,
        /** The CPUs of the whole job. */
        JOB_CPUS,
        /** The memory on this node, in MiB. */
        NODE_MIB,
        /** The memory for each CPU, in MiB. */
        CPU_MIB,
        /** The end of the wall time, in seconds since 1970. */
        END_TIME,
        /** The job's temporary directory, where that is not in {@code TMPDIR}. */
        SCRATCH,
        /** The path of a file with lines {@code NAME = number}, which stand in for variables that are not set. */
        NUMBERS_FILE
    }

    /** Gives the variables of all adapters that are present. jqsub's core provides this service, and adapters do not. */
    public interface Catalog {
        /** Returns them, with those of the local scheduler first. */
        List<JobVariables> all();
    }

    private static final Supplier<List<JobVariables>> INSTALLED =
            Suppliers.memoize(() -> ServiceLoader.load(Catalog.class, Catalog.class.getClassLoader())
                    .findFirst()
                    .map(Catalog::all)
                    .orElse(List.of()));

    private final ImmutableListMultimap<Meaning, String> names;
    private final Predicate<String> describesJob;

    private JobVariables(ImmutableListMultimap<Meaning, String> names, Predicate<String> describesJob) {
        this.names = names;
        this.describesJob = describesJob;
    }

    /** Returns those of the local scheduler and of all adapters that are present. */
    public static List<JobVariables> installed() {
        return INSTALLED.get();
    }

    /** Returns a copy in which the first of these variables that is set has a meaning. */
    public JobVariables with(Meaning meaning, String... variables) {
        checkArgument(
                Stream.of(variables).allMatch(name -> name.matches("\\w+")),
                "not names of variables: %s",
                List.of(variables));
        return new JobVariables(
                ImmutableListMultimap.<Meaning, String>builder()
                        .putAll(names)
                        .putAll(meaning, variables)
                        .build(),
                describesJob);
    }

    /**
     * Returns a copy that knows all the names that the scheduler sets in a job.
     *
     * @param set a regular expression for them
     * @param locating one for those among them that tell commands where the cluster is, and so must be passed on
     */
    public JobVariables withAll(String set, String locating) {
        return new JobVariables(
                names,
                Pattern.compile(set)
                        .asMatchPredicate()
                        .and(Pattern.compile(locating).asMatchPredicate().negate()));
    }

    /** Returns the values of the variables with a meaning that are set and not empty. */
    public Stream<String> values(Meaning meaning, Map<String, String> environment) {
        Stream<String> values = names.get(meaning).stream()
                .map(name -> environment.containsKey(name) || meaning == Meaning.NUMBERS_FILE
                        ? environment.getOrDefault(name, "")
                        : values(Meaning.NUMBERS_FILE, environment)
                                .map(file -> numberIn(file, name))
                                .findFirst()
                                .orElse(""))
                .filter(value -> !value.isEmpty());
        return meaning == Meaning.INDEX
                ? Stream.concat(
                        values, values(Meaning.INDEX_OR_ZERO, environment).filter(value -> !value.equals("0")))
                : values;
    }

    private static String numberIn(String file, String name) {
        try {
            Matcher line =
                    Pattern.compile("(?m)^" + name + " = (\\d+)$").matcher(Files.readString(Path.of(file), ISO_8859_1));
            return line.find() ? line.group(1) : "";
        } catch (IOException | InvalidPathException e) {
            return ""; // The variable was handed on to a machine that does not have the file.
        }
    }

    /** Returns whether a process with this environment is in a job of this scheduler. */
    public boolean areSetIn(Map<String, String> environment) {
        return values(Meaning.ID, environment).findAny().isPresent()
                && (!names.containsKey(Meaning.MARK)
                        || values(Meaning.MARK, environment).findAny().isPresent());
    }

    /** Returns whether a variable describes the job in which it is set, and so would mislead another job. */
    public boolean describesJob(String name) {
        return describesJob.test(name) || names.containsValue(name);
    }

    /** Reads what {@link #toString} wrote. A meaning that a later release has added is left out. */
    public static JobVariables parse(String text) {
        ImmutableListMultimap.Builder<Meaning, String> names = ImmutableListMultimap.builder();
        for (String pair : Splitter.on(',').split(text)) {
            int colon = pair.indexOf(':');
            Enums.getIfPresent(Meaning.class, pair.substring(0, Math.max(0, colon)))
                    .toJavaUtil()
                    .ifPresent(meaning -> names.put(meaning, pair.substring(colon + 1)));
        }
        return new JobVariables(names.build(), name -> false);
    }

    /** Returns the meanings as one word, such as {@code ID:JOB,INDEX:TASK}. */
    @Override
    public String toString() {
        return Joiner.on(',').withKeyValueSeparator(':').join(names.entries());
    }
}
