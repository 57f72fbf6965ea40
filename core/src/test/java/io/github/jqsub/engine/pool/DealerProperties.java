package io.github.jqsub.engine.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class DealerProperties {
    @Property(seed = "7")
    void eachTaskIsDealtOnceIntoFewAscendingBlocks(
            @ForAll @IntRange(min = 1, max = 5000) int count, @ForAll @IntRange(min = 1, max = 64) int slots) {
        List<Integer> tasks = IntStream.range(0, count).boxed().toList();
        List<List<Integer>> blocks = Dealer.split(tasks, slots);
        assertThat(blocks.stream().flatMap(List::stream).sorted().toList()).isEqualTo(tasks);
        assertThat(blocks)
                .hasSizeLessThanOrEqualTo(slots * 16)
                .allSatisfy(block -> assertThat(block).isSorted());
        assertThat(blocks.get(blocks.size() - 1)).hasSize(1);
    }
}
