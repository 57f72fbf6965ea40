package io.github.jqsub.slurm;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.site.QueuePolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a job's account, QOS and constraint make of each partition. */
final class Policy implements QueuePolicy {
    private static final String GPUS = "gres/gpu";

    /** Stands for no limit where a QOS lifts a partition's. */
    private static final Duration UNLIMITED = Duration.ofDays(36_500);

    private final Map<String, Partition> partitions;
    private final Config config;
    private final Accounts accounts;
    private final Map<String, String> environment;

    Policy(List<Partition> partitions, Config config, Accounts accounts, Map<String, String> environment) {
        this.partitions = Maps.uniqueIndex(partitions, Partition::name);
        this.config = config;
        this.accounts = accounts;
        this.environment = environment;
    }

    @Override
    public Terms terms(JobSpec spec, QueueInfo queue) {
        Map<String, String> raw = Options.raw(spec);
        if (raw.containsKey("partition") || raw.containsKey("clusters")) {
            return Terms.of(unchecked(queue, raw));
        }
        Partition partition = requireNonNull(partitions.get(queue.name()));
        String account = Ascii.toLowerCase(Optional.ofNullable(raw.get("account"))
                .or(spec::account)
                .or(() -> given(raw, "account"))
                .orElse(accounts.defaultAccount()));
        Optional<Accounts.Association> association = accounts.association(account, queue.name());
        String qos = given(raw, "qos")
                .map(Ascii::toLowerCase)
                .or(() -> association.map(Accounts.Association::qos))
                .orElse("normal");
        List<String> basis = new ArrayList<>();
        Optional<String> objection = Optional.empty();
        QueueInfo forJob = queue;
        if (config.enforces("limits") && association.isPresent()) {
            Limits limits = limits(partition, qos, association.get());
            forJob = within(lifted(queue, qos), limits);
            objection = limits.most(GPUS)
                    .filter(most -> spec.resources().gpus() > most)
                    .map(most -> "a job may have " + most + " GPUs");
            basis.add("the account " + account + " and the QOS " + qos);
        }
        Optional<String> constraint = given(raw, "constraint").filter(this::isMetSomewhere);
        if (constraint.isPresent() && !partition.nodes().isEmpty()) {
            List<NodeKind> kinds = partition.kinds(constraint.get());
            forJob = forJob.withNodes(kinds);
            basis.add("the constraint " + constraint.get());
            objection = kinds.isEmpty() ? Optional.of("none of its nodes has " + constraint.get()) : objection;
        }
        String with = basis.isEmpty() ? "" : "with " + String.join(" and ", basis);
        boolean certain = !config.filtersJobs();
        // A partition that the job names is never replaced, and Slurm's own answer says best who may use it.
        if (objection.isEmpty() && spec.queue().isEmpty()) {
            objection =
                    exclusion(partition, account, association.isPresent(), qos).or(() -> gpusLack(spec, queue));
            // The default may admit the account by its parent, or by a QOS that was only guessed. Any other that
            // seems closed to the job stays so, even if no partition is left.
            certain = objection.isEmpty() ? certain : !queue.isDefault();
        }
        return new Terms(account.isEmpty() ? forJob : forJob.withAccounts(List.of()), with, objection, certain);
    }

    /** The job goes where its raw option says, so no limit applies. What the partition does to a job still counts. */
    private QueueInfo unchecked(QueueInfo queue, Map<String, String> raw) {
        QueueInfo meant = Optional.ofNullable(partitions.get(raw.getOrDefault("partition", "")))
                .filter(partition -> !raw.containsKey("clusters"))
                .map(Partition::queue)
                .orElse(queue.withWholeNodes(false));
        QueueInfo open =
                QueueInfo.named(queue.name()).withDefault(queue.isDefault()).withWholeNodes(meant.hasWholeNodes());
        return meant.defaultWallTime().map(open::withDefaultWallTime).orElse(open);
    }

    /** Returns a raw option, or else the variable that stands for it. */
    private Optional<String> given(Map<String, String> raw, String option) {
        return Optional.ofNullable(raw.getOrDefault(option, environment.get("SBATCH_" + Ascii.toUpperCase(option))))
                .filter(value -> !value.isEmpty());
    }

    /** A feature that no known node has is left to Slurm, which knows of hidden nodes too. */
    private boolean isMetSomewhere(String constraint) {
        return partitions.values().stream()
                .flatMap(partition -> partition.nodes().stream())
                .anyMatch(nodes -> nodes.mayMeet(constraint));
    }

    private Optional<String> exclusion(Partition partition, String account, boolean associated, String qos) {
        if (!account.isEmpty() && !partition.admits("Accounts", account)) {
            return Optional.of("it does not admit the account " + account);
        }
        if (!associated && config.enforces("associations") && accounts.has(account)) {
            return Optional.of("you have the account " + account + " only for other partitions");
        }
        return partition.admits("Qos", qos)
                ? Optional.empty()
                : Optional.of("it does not admit the QOS " + qos + "; give one that it does as a raw --qos");
    }

    /** Where the nodes are private, a partition's totals still show its GPUs if the site counts them. */
    private Optional<String> gpusLack(JobSpec spec, QueueInfo queue) {
        if (!queue.nodes().isEmpty()
                || partitions.values().stream()
                        .allMatch(each -> each.total(GPUS).isEmpty())) {
            return Optional.empty();
        }
        long gpus = requireNonNull(partitions.get(queue.name())).total(GPUS).orElse(0L);
        if (spec.resources().gpus() > gpus) {
            return Optional.of("it has " + gpus + " GPUs");
        }
        return gpus > 0 && spec.resources().gpus() == 0 && !queue.isDefault()
                ? Optional.of("it has GPUs; name it with withQueue to use it anyway")
                : Optional.empty();
    }

    /** The partition's QOS outranks the job's, unless that says otherwise, and both outrank the association. */
    private Limits limits(Partition partition, String qos, Accounts.Association association) {
        Limits own = accounts.qos(qos).map(Accounts.Qos::limits).orElse(Limits.NONE);
        Limits shared =
                accounts.qos(partition.get("QoS")).map(Accounts.Qos::limits).orElse(Limits.NONE);
        return (flags(qos).contains("OverPartQOS") ? own.over(shared) : shared.over(own)).over(association.limits());
    }

    private List<String> flags(String qos) {
        return accounts.qos(qos).map(Accounts.Qos::flags).orElse(List.of());
    }

    private QueueInfo lifted(QueueInfo queue, String qos) {
        List<String> flags = flags(qos);
        if (flags.contains("PartitionTimeLimit") && queue.maxWallTime().isPresent()) {
            queue = queue.withDefaultWallTime(queue.defaultWallTime().orElseThrow())
                    .withMaxWallTime(UNLIMITED);
        }
        queue = flags.contains("PartitionMaxNodes") ? queue.withMaxNodes(Integer.MAX_VALUE) : queue;
        return flags.contains("PartitionMinNodes") ? queue.withMinNodes(1) : queue;
    }

    /** A limit of 0 has no form here, and is left to Slurm. */
    private static QueueInfo within(QueueInfo queue, Limits limits) {
        if (limits.wallTime().isPresent()) {
            Duration most = limits.wallTime().get();
            queue = queue.withDefaultWallTime(
                            Comparators.min(most, queue.defaultWallTime().orElse(most)))
                    .withMaxWallTime(Comparators.min(most, queue.maxWallTime().orElse(most)));
        }
        int cpus = Ints.saturatedCast(limits.most("cpu").orElse(0L));
        queue = cpus > 0 ? queue.withMaxCpus(Math.min(cpus, queue.maxCpus().orElse(cpus))) : queue;
        int nodes = Ints.saturatedCast(limits.most("node").orElse(0L));
        queue = nodes > 0 ? queue.withMaxNodes(Math.min(nodes, queue.maxNodes().orElse(nodes))) : queue;
        Optional<Memory> memory = limits.most("mem").filter(mib -> mib > 0).map(Memory::mib);
        return memory.isPresent()
                ? queue.withMaxMemory(
                        Comparators.min(memory.get(), queue.maxMemory().orElse(memory.get())))
                : queue;
    }
}
