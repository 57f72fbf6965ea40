package io.github.jqsub.qcdoc.controller;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.QueueHold;
import io.github.jqsub.qcdoc.support.TextSettings;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Transport;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;

/** The hold of {@code Qbatch}: on the queue of the PBS job that it runs in. PBS is not asked before it is needed. */
public final class PbsHold implements QueueHold {
    private final Map<String, String> environment;

    public PbsHold(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Result hold(JobIdentity self) {
        String queue = new TextSettings(environment)
                .text("PBS_QUEUE")
                .orElseThrow(() -> new SchedulerException("PBS_QUEUE is not set"));
        try (Scheduler pbs = connect()) {
            return QueueHold.of(pbs, queue).hold(self);
        }
    }

    /** Returns the class of the PBS adapter, if this program has it. The core finds adapters in the same way. */
    public static Optional<Class<?>> adapterClass() {
        return ServiceLoader.load(SchedulerAdapter.class, Schedulers.class.getClassLoader()).stream()
                .filter(provider -> provider.get().dialect().equals(PendingJobs.PBS_PRO))
                .findFirst()
                .map(ServiceLoader.Provider::type);
    }

    private Scheduler connect() {
        try {
            return connect(PendingJobs.PBS_PRO);
        } catch (SchedulerException e) {
            return connect("torque"); // If it is not Torque either, connecting says what was found.
        }
    }

    /** This module does not depend on the adapter, so it asks by address. Without the adapter, the error names it. */
    private Scheduler connect(String address) {
        return Schedulers.builder(address)
                .withTransport(Transport.local(environment))
                .connect();
    }
}
