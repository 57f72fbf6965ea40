package io.github.jqsub.engine.spool;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A supervisor's words that start a JVM. Where its program and its classes are is no part of what the job is.
 *
 * @param words all the words
 * @param javaAt the place of the program {@code java}
 * @param pathAt the place of the class path
 */
public record SupervisorJvm(List<String> words, int javaAt, int pathAt) {
    public static Optional<SupervisorJvm> in(List<String> words) {
        int javaAt = Iterables.indexOf(words, word -> word.equals("java") || word.endsWith("/java"));
        int pathAt = words.indexOf("-cp") + 1;
        return javaAt >= 0 && pathAt > javaAt && pathAt < words.size()
                ? Optional.of(new SupervisorJvm(words, javaAt, pathAt))
                : Optional.empty();
    }

    public String java() {
        return words.get(javaAt);
    }

    public List<String> classPath() {
        return Splitter.on(':').splitToList(words.get(pathAt));
    }

    /** Returns the words with another program and class path. */
    public List<String> with(String java, List<String> classPath) {
        List<String> changed = new ArrayList<>(words);
        changed.set(javaAt, java);
        changed.set(pathAt, String.join(":", classPath));
        return changed;
    }
}
