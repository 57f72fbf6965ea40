package io.github.jqsub.engine.staging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class GlobProperties {
    @Provide
    Arbitrary<String> patterns() {
        return Arbitraries.of("a", "b", "x.", "*", "?", "[ab]", "[!a]", "[a-c]", "{a,b*}", "+", "(", "$")
                .list()
                .ofMinSize(1)
                .ofMaxSize(4)
                .map(parts -> String.join("", parts));
    }

    @Property(seed = "1", tries = 2000)
    void aNameMatchesAsForTheJdk(
            @ForAll("patterns") String pattern,
            @ForAll @Chars({'a', 'b', 'c', '+', 'x'}) @StringLength(min = 1, max = 3) String name) {
        assertThat(Glob.matcher(pattern).test(name))
                .isEqualTo(FileSystems.getDefault()
                        .getPathMatcher("glob:" + pattern)
                        .matches(Path.of(name)));
    }

    @Property(seed = "1", tries = 2000)
    void anyTextIsAPatternThatMatchesItself(
            @ForAll @Chars({'a', '[', ']', '{', '}', ',', '-', '!', '^', '*', '\\', '&', '\n'}) @StringLength(max = 8)
                    String text) {
        assertThat(Glob.matcher(text)).accepts(text).rejects(".hidden");
    }
}
