package io.github.jqsub.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.primitives.Ints;
import io.github.jqsub.format.Times;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.NumericChars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;

class ValueProperties {
    @Property(seed = "1")
    void memoryReadsWhatItWrites(@ForAll @LongRange(min = 1, max = 1L << 40) long mib) {
        assertThat(Memory.parse(Memory.mib(mib).toString()).toMib()).isEqualTo(mib);
    }

    @Property(seed = "2")
    void memoryIsTheLeastWholeAmountThatHoldsTheBytes(@ForAll @LongRange(min = 1, max = 1L << 60) long bytes) {
        assertThat((Memory.parse(bytes + "b").toMib() << 20) - bytes).isBetween(0L, (1L << 20) - 1);
    }

    @Property(seed = "3")
    void indicesReadWhatTheyWrite(@ForAll @Size(min = 1, max = 40) Set<@IntRange(max = 60) Integer> values) {
        Indices indices = Indices.parse(Indices.of(Ints.toArray(values)).toString());
        assertThat(indices.stream()).containsExactlyElementsOf(new TreeSet<>(values));
    }

    @Property(seed = "4")
    void anIdReadsWhatItWrites(@ForAll @IntRange(max = 999_999_999) int index) {
        JobId id = JobId.parse("jqabcdefgh2345-0").withIndex(index);
        assertThat(JobId.parse(id.toString())).isEqualTo(id).hasSameHashCodeAs(id);
    }

    @Property(seed = "5")
    void aClockNeverShowsLessThanTheTime(@ForAll @LongRange(min = 1, max = 1L << 40) long millis) {
        Duration shown = Duration.parse(
                Times.clock(Duration.ofMillis(millis)).replaceFirst("(\\d+):([0-5]\\d):([0-5]\\d)", "PT$1H$2M$3S"));
        assertThat(shown.toMillis() - millis).isBetween(0L, 999L);
    }

    @Property(seed = "6")
    void sharesOfMemoryCoverTheWhole(
            @ForAll @IntRange(min = 1, max = 500) int tasks,
            @ForAll @IntRange(min = 1, max = 64) int threads,
            @ForAll @LongRange(min = 1, max = 1 << 24) long mib) {
        long each = ResourceRequest.hybrid(tasks, threads)
                .withMemory(Memory.mib(mib))
                .memoryPerCpu()
                .orElseThrow()
                .toMib();
        assertThat(each * tasks * threads - mib).isBetween(0L, (long) tasks * threads - 1);
    }

    @Property(seed = "7", tries = 1000)
    void anyTextIsReadOrRefusedByName(
            @ForAll @StringLength(max = 12) @NumericChars @Chars({'-', ',', ':', '.', 'G', 'b', ' '}) String text) {
        Map<String, Function<String, Object>> parsers =
                Map.of("memory", Memory::parse, "array", Indices::parse, "job id", JobId::parse);
        parsers.forEach((field, parser) -> {
            Throwable refusal = catchThrowable(() -> parser.apply(text));
            if (refusal != null) {
                assertThat(refusal)
                        .isExactlyInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining(field);
            }
        });
    }
}
