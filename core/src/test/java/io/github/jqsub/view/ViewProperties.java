package io.github.jqsub.view;

import static io.github.jqsub.api.Outcome.SUCCEEDED;
import static io.github.jqsub.view.Stubs.SPEC;
import static io.github.jqsub.view.Stubs.ended;
import static io.github.jqsub.view.Stubs.group;
import static io.github.jqsub.view.Stubs.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ViewProperties {
    @Property(seed = "1")
    void theFittingRequestHoldsWhatWasUsedAndIsNoMoreThanWhatSufficed(
            @ForAll @IntRange(max = 3600) int seconds, @ForAll @IntRange(min = 1, max = 1000) int mib) {
        JobSpec spec = SPEC.withResources(
                ResourceRequest.serial().withMemory(Memory.mib(1000)).withWallTime(Duration.ofHours(1)));
        ResourceRequest fitting = Summary.of(group(ended(spec, result(SUCCEEDED, 0, seconds, mib, ""))))
                .fits()
                .get(0)
                .fitting();
        assertThat(fitting.wallTime().orElseThrow()).isBetween(Duration.ofSeconds(seconds), Duration.ofHours(1));
        assertThat(fitting.totalMemory().orElseThrow().toMib()).isBetween((long) mib, 1000L);
    }

    @Property(seed = "2", tries = 100)
    void anyTitleAndTimesGiveAWellFormedPicture(
            @ForAll String title,
            @ForAll Outcome outcome,
            @ForAll @IntRange(min = -1) int start,
            @ForAll @IntRange(min = -1) int end)
            throws Exception {
        String svg = TimelineSvg.render(group(ended(SPEC, result(outcome, start, end))), title);
        assertThat(TimelineSvgTest.texts(svg, "text")).contains("job");
        assertThat(svg.replaceAll("<(text|title).*", "")).doesNotContain("M-", "--");
    }
}
