package io.github.jqsub.site;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.statistics.Statistics;
import net.jqwik.api.statistics.StatisticsReport;

@StatisticsReport(StatisticsReport.StatisticsReportMode.OFF)
class ChooserProperties {
    /** Ranks with threads, and what each rank needs. */
    record Need(int tasks, int threads, int mibPerCpu, int minutes, int gpus) {
        ResourceRequest request() {
            return (tasks == 1 ? ResourceRequest.threads(threads) : ResourceRequest.hybrid(tasks, threads))
                    .withMemoryPerCpu(Memory.mib(mibPerCpu))
                    .withWallTime(Duration.ofMinutes(minutes))
                    .withGpus(gpus);
        }
    }

    @Provide
    Arbitrary<Need> needs() {
        return Combinators.combine(
                        number(1, 12), number(1, 12), number(1, 6000), number(1, 600), Arbitraries.of(0, 0, 0, 1))
                .as(Need::new);
    }

    @Provide
    Arbitrary<Site> sites() {
        Arbitrary<NodeKind> kinds = Combinators.combine(
                        number(1, 6), number(1, 32), number(1, 128), Arbitraries.of(0, 0, 2))
                .as((count, cpus, gib, gpus) -> new NodeKind(
                        count, cpus, Optional.of(Memory.gib(gib)), gpus == 0 ? Map.of() : Map.of("", gpus)));
        Arbitrary<QueueInfo> queues = Combinators.combine(
                        number(1, 9),
                        number(1, 900),
                        number(1, 200),
                        number(1, 8),
                        kinds.list().ofMinSize(1).ofMaxSize(3))
                .as((name, minutes, cpus, nodes, sizes) -> QueueInfo.named("q" + name)
                        .withDefault(name == 1)
                        .withAccess(name == 9 ? QueueInfo.Access.ON_REQUEST : QueueInfo.Access.OPEN)
                        .withMaxWallTime(Duration.ofMinutes(minutes))
                        .withMaxCpus(cpus)
                        .withMaxNodes(nodes)
                        .withNodes(sizes));
        return queues.list().ofMinSize(1).ofMaxSize(6).map(all -> {
            Site site = Site.of("any", "slurm");
            for (QueueInfo queue : all) {
                site = site.withQueue(queue);
            }
            return site;
        });
    }

    private static Arbitrary<Integer> number(int least, int most) {
        return Arbitraries.integers().between(least, most);
    }

    private static Optional<QueueInfo> chosen(Site site, ResourceRequest request) {
        try {
            return site.place(QueueChooserTest.job(request)).queue();
        } catch (JobRejectedException refused) {
            return Optional.empty();
        }
    }

    /** Places the ranks node by node, independently of the chooser. */
    private static boolean admits(QueueInfo queue, Need need) {
        long ranks = queue.nodes().stream()
                .flatMap(kind -> Collections.nCopies(kind.count(), kind).stream())
                .filter(node -> need.gpus == 0 || !node.gpus().isEmpty())
                .map(node -> Math.min(node.cpus(), node.memory().orElseThrow().toMib() / need.mibPerCpu) / need.threads)
                .sorted(Comparator.reverseOrder())
                .limit(queue.maxNodes().orElseThrow())
                .reduce(0L, Long::sum);
        return queue.access() == QueueInfo.Access.OPEN
                && ranks >= need.tasks
                && need.tasks * need.threads <= queue.maxCpus().orElseThrow()
                && need.minutes <= queue.maxWallTime().orElseThrow().toMinutes();
    }

    @Property(seed = "11", tries = 1000)
    void aChosenQueueAdmitsTheRequest(@ForAll("sites") Site site, @ForAll("needs") Need need) {
        Optional<QueueInfo> queue = chosen(site, need.request());
        Statistics.collect(queue.isPresent());
        Statistics.coverage(seen -> seen.check(true).percentage(share -> share > 10));
        assertThat(queue.stream()).allMatch(each -> admits(each, need));
    }

    @Property(seed = "12", tries = 1000)
    void aRequestThatAnOrdinaryQueueAdmitsIsNotRefused(@ForAll("sites") Site site, @ForAll("needs") Need need) {
        if (site.queues().stream()
                .anyMatch(queue -> admits(queue, need)
                        && queue.nodes().stream().anyMatch(kind -> kind.gpus().isEmpty()))) {
            assertThat(chosen(site, need.request())).isPresent();
        }
    }

    @Property(seed = "13", tries = 1000)
    void aRequestRefusedForItsSizeIsRefusedWhenItAsksForMore(
            @ForAll("sites") Site site,
            @ForAll("needs") Need need,
            @ForAll @Size(4) List<@IntRange(max = 3) Integer> more) {
        Need larger = new Need(
                need.tasks + more.get(0),
                need.threads + more.get(1),
                need.mibPerCpu + 500 * more.get(2),
                need.minutes + 60 * more.get(3),
                need.gpus);
        boolean refused = chosen(site, need.request()).isEmpty();
        Statistics.collect(refused);
        Statistics.coverage(seen -> seen.check(true).percentage(share -> share > 10));
        assertThat(refused && chosen(site, larger.request()).isPresent()).isFalse();
    }

    @Property(seed = "14")
    void theNearestFitFitsAndAsksForNoMore(@ForAll("sites") Site site, @ForAll("needs") Need need) {
        ResourceRequest asked = need.request();
        Predicate<ResourceRequest> fits = request -> site.queues().stream()
                .anyMatch(queue -> QueueLimits.passedBy(request, queue).isEmpty());
        if (!fits.test(asked) && need.gpus == 0) {
            ResourceRequest nearest = NearestFit.find(asked, fits).orElseThrow();
            assertThat(nearest).matches(fits);
            assertThat(nearest.tasks()).isLessThanOrEqualTo(need.tasks);
            assertThat(nearest.threadsPerTask()).isLessThanOrEqualTo(need.threads);
            assertThat(nearest.memory().orElseThrow().toMib()).isLessThanOrEqualTo(need.mibPerCpu);
            assertThat(nearest.wallTime().orElseThrow()).isLessThanOrEqualTo(Duration.ofMinutes(need.minutes));
        }
    }
}
