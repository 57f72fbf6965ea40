package io.github.jqsub.site;

import static java.util.Comparator.comparingLong;

import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * How well a site suits a job.
 *
 * @param site the site
 * @param plan what submitting there would do; empty if the site refuses the job
 * @param reason what gave the site its rank, or its refusal
 */
public record Suitability(Site site, Optional<Plan> plan, String reason) {
    private record Rated(Suitability suitability, long idleCpus, long mibPerCpu) {}

    /** Returns whether the site would run the job. */
    public boolean suits() {
        return plan.isPresent();
    }

    /**
     * Returns every site, the most suitable first and those that refuse the job last. Fewer idle CPUs rank first. Then
     * comes less memory for each CPU of the machine, which keeps large machines for the jobs that need them. Sites
     * that tie keep their order.
     *
     * @param planner plans a job at a site, or throws {@link JobRejectedException}
     */
    public static List<Suitability> rank(List<Site> sites, JobSpec spec, BiFunction<Site, JobSpec, Plan> planner) {
        return sites.stream()
                .map(site -> rate(site, spec, planner))
                .sorted(comparingLong(Rated::idleCpus).thenComparingLong(Rated::mibPerCpu))
                .map(Rated::suitability)
                .toList();
    }

    private static Rated rate(Site site, JobSpec spec, BiFunction<Site, JobSpec, Plan> planner) {
        Plan plan;
        try {
            plan = planner.apply(site, spec);
        } catch (JobRejectedException e) {
            return new Rated(
                    new Suitability(site, Optional.empty(), String.valueOf(e.getMessage())), Long.MAX_VALUE, 0);
        }
        Placement placement = site.place(spec);
        long held = Math.max(site.heldCpus(spec.resources()), site.heldCpus(placement.resources()));
        long idle = spec.resources().totalCpus().isPresent()
                ? Math.max(0, held - spec.resources().totalCpus().getAsInt())
                : 0;
        Optional<Memory> memory = site.unitMemory()
                .map(unit -> unit.dividedBy(site.unitCpus()))
                .or(() -> placement.queue().flatMap(queue -> memoryPerCpu(queue, spec.resources())));
        String reason = "the job fits" + plan.queue().map(queue -> " " + queue).orElse("") + " and leaves "
                + (idle == 0 ? "no CPU" : idle + " of " + held + " CPUs") + " idle"
                + memory.map(each -> ", with " + each + " for each CPU").orElse("");
        return new Rated(
                new Suitability(site, Optional.of(plan), reason),
                idle,
                memory.map(Memory::toMib).orElse(Long.MAX_VALUE));
    }

    /** Returns the memory for each CPU of the leanest nodes that could run the job. */
    private static Optional<Memory> memoryPerCpu(QueueInfo queue, ResourceRequest request) {
        return queue.maxMemoryPerCpu()
                .or(() -> queue.nodes().stream()
                        .filter(kind -> QueueLimits.passedBy(request, queue.withNodes(List.of(kind)))
                                .isEmpty())
                        .flatMap(kind -> kind.memory().map(all -> all.dividedBy(kind.cpus())).stream())
                        .min(Comparator.naturalOrder()));
    }

    @Override
    public String toString() {
        return site.name() + ": " + reason;
    }
}
