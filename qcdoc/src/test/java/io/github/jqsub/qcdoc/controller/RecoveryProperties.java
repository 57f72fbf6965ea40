package io.github.jqsub.qcdoc.controller;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.QueueHold;
import io.github.jqsub.qcdoc.Verdict;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;
import net.jqwik.api.statistics.StatisticsReport;

class RecoveryProperties {
    /** Faults come in the groups in which a machine can meet them, so that long sequences are used up. */
    @Provide
    Arbitrary<List<FakeMachine.Fault>> faults() {
        Arbitrary<List<FakeMachine.Fault>> episode = Arbitraries.oneOf(
                Arbitraries.of(FakeMachine.Fault.class).map(List::of),
                Arbitraries.of(
                                "BOOT_FAILS",
                                "BOOT_FAILS BOOT_FAILS",
                                "HANG",
                                "HANG LOST_KILLING",
                                "HANG CYCLE_FAILS",
                                "LOST_RUNNING LOST_CYCLING",
                                "OVER_LIMIT",
                                "LOST_TESTING OVER_LIMIT",
                                "CHECKSUM_FAILS LOST_DETACHING")
                        .map(names -> Splitter.on(' ')
                                .splitToStream(names)
                                .map(FakeMachine.Fault::valueOf)
                                .toList()));
        return episode.list().ofMaxSize(12).map(all -> ImmutableList.copyOf(Iterables.concat(all)));
    }

    @StatisticsReport(StatisticsReport.StatisticsReportMode.OFF)
    @Property(seed = "1112", tries = 500)
    void keepsItsPromisesThroughAnyFaults(
            @ForAll("faults") List<FakeMachine.Fault> faults,
            @ForAll @IntRange(max = 3) int cycles,
            @ForAll @IntRange(max = 2) int reruns) {
        FakeMachine machine = new FakeMachine(faults);
        List<JobIdentity> holds = new ArrayList<>();

        Verdict verdict = machine.controller()
                .maxPowerCycles(cycles)
                .maxReruns(reruns)
                .onStep(step -> assertThat(machine.calls.size()).as("calls").isLessThan(100))
                .whenBroken(self -> {
                    holds.add(self);
                    return new QueueHold.Result(List.of(), List.of());
                })
                .build()
                .run();

        assertThat(machine.connected).isFalse();
        assertThat(machine.count("powerCycle")).isEqualTo(verdict.powerCycles()).isLessThanOrEqualTo(cycles);
        assertThat(verdict.reruns()).isLessThanOrEqualTo(reruns);
        assertThat(machine.count("connect")).isLessThanOrEqualTo(1 + verdict.powerCycles() + verdict.reruns());
        assertThat(machine.count("boot")).isLessThanOrEqualTo(2 * machine.count("connect"));
        boolean broken = verdict.status() == Verdict.Status.BROKEN;
        assertThat(holds).hasSize(broken ? 1 : 0);
        if (broken) {
            assertThat(verdict.powerCycles()).isEqualTo(cycles);
        }
        boolean clean = machine.count("start") > 0
                && Set.of(FakeMachine.Fault.LOST_DETACHING).containsAll(machine.ofLastRun);
        assertThat(verdict.isTrusted()).isEqualTo(clean && !broken);
        assertThat(verdict.exitCode() == 0).isEqualTo(verdict.isTrusted());
        Statistics.collect(verdict.status());
        Statistics.coverage(seen -> EnumSet.complementOf(EnumSet.of(Verdict.Status.UNCHECKED, Verdict.Status.CANCELLED))
                .forEach(status -> seen.check(status).count(count -> count > 0)));
    }
}
