package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import java.util.List;
import java.util.stream.Stream;

/** What a job runs. Made by the factories of {@link JobSpec}. */
public sealed interface Program {
    /**
     * A program and its arguments, which no shell reads.
     *
     * @param words the program, then its arguments
     */
    record Exec(List<String> words) implements Program {
        /** Checks and copies the words. */
        public Exec {
            words = checked("command", words);
        }

        @Override
        public String toString() {
            return String.join(" ", words);
        }
    }

    /**
     * Text that {@code bash} runs.
     *
     * @param text the commands
     */
    record Bash(String text) implements Program {
        /** Checks the text. */
        public Bash {
            Checks.nonEmpty("shell text", text);
        }

        @Override
        public String toString() {
            return text;
        }
    }

    /**
     * Text that another interpreter reads from a file.
     *
     * @param interpreter the interpreter and its options, as on a {@code #!} line
     * @param text the script
     */
    record Script(List<String> interpreter, String text) implements Program {
        /** Checks and copies the parts. */
        public Script {
            interpreter = checked("interpreter", interpreter);
            Checks.nonEmpty("script text", text);
        }

        @Override
        public String toString() {
            return "a script for " + String.join(" ", interpreter);
        }
    }

    /**
     * A JVM that is sized to the job's request.
     *
     * @param main the class with the {@code main} method, after its module and a slash if it has one
     * @param arguments that method's arguments
     * @param options the JVM's options, which override the sizing
     * @param path where the classes are
     */
    record Java(String main, List<String> arguments, List<String> options, JavaPath path) implements Program {
        /** Checks and copies the parts. */
        public Java {
            arguments = checked("main class", Lists.asList(main, arguments.toArray(String[]::new)))
                    .subList(1, arguments.size() + 1);
            options.forEach(option -> checkArgument(
                    Checks.argument("JVM option", option).startsWith("-"),
                    "A JVM option must start with -, got \"%s\"",
                    option));
            options = ImmutableList.copyOf(options);
        }

        /** Returns the program of a class that has a {@code main} method. */
        public static Java of(Class<?> type, List<String> arguments, JavaPath path) {
            checkArgument(
                    Stream.of(type.getDeclaredMethods(), type.getMethods())
                            .flatMap(Stream::of)
                            .anyMatch(method -> method.getName().equals("main")),
                    "%s has no main method",
                    type.getName());
            return new Java(
                    (type.getModule().isNamed() ? type.getModule().getName() + "/" : "") + type.getName(),
                    arguments,
                    List.of(),
                    path);
        }

        @Override
        public String toString() {
            return "java " + String.join(" ", Lists.asList(main, arguments.toArray(String[]::new)));
        }
    }

    private static List<String> checked(String field, List<String> words) {
        checkArgument(!words.isEmpty(), "%s must not be empty", field);
        Checks.nonEmpty(field, words.get(0));
        words.forEach(word -> Checks.argument("argument", word));
        return ImmutableList.copyOf(words);
    }
}
