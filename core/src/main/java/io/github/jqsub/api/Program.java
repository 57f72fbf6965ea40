package io.github.jqsub.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableList;
import java.util.List;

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
    }

    private static List<String> checked(String field, List<String> words) {
        checkArgument(!words.isEmpty(), "%s must not be empty", field);
        Checks.nonEmpty(field, words.get(0));
        words.forEach(word -> Checks.argument("argument", word));
        return ImmutableList.copyOf(words);
    }
}
