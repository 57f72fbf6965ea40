package io.github.jqsub.engine.launch;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import io.github.jqsub.api.Indices;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class PositionProperties {
    @Property(seed = "3", tries = 40)
    void theShellFindsATasksPositionFromItsOwnIndex(
            @ForAll @Size(min = 1, max = 12) Set<@IntRange(max = 30) Integer> given,
            @ForAll @IntRange(min = 1, max = 3) int step) {
        Indices indices = Indices.of(
                given.stream().mapToInt(index -> index * step).sorted().toArray());
        String script =
                "for jq_native in " + Joiner.on(' ').join(indices.stream().iterator()) + "; do echo $(("
                        + Wrapper.position(indices) + ")); done";
        assertThat(Transport.local()
                        .run(Command.of("/bin/sh", "-c", script))
                        .stdout()
                        .lines()
                        .map(Integer::valueOf))
                .containsExactlyElementsOf(
                        IntStream.rangeClosed(1, given.size()).boxed().toList());
    }
}
