package io.github.jqsub.qcdoc;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.pbs.PbsPro;
import io.github.jqsub.pbs.Torque;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.transport.Transport;
import java.util.Map;

/** The hold of {@link Qbatch}: on the queue of the PBS job that it runs in. PBS is not asked before it is needed. */
final class PbsHold implements QueueHold {
    private final Map<String, String> environment;

    PbsHold(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Result hold(JobIdentity self) {
        String queue = new Settings(environment)
                .text("PBS_QUEUE")
                .orElseThrow(() -> new SchedulerException("PBS_QUEUE is not set"));
        Transport transport = Transport.local(environment);
        try (Scheduler pbs =
                Schedulers.builder(dialect(transport)).withTransport(transport).connect()) {
            return QueueHold.of(pbs, queue).hold(self);
        }
    }

    private static SchedulerAdapter dialect(Transport transport) {
        try {
            return PbsPro.adapter().connect(transport);
        } catch (SchedulerException e) {
            return Torque.adapter(); // If it is not Torque either, connecting says what was found.
        }
    }
}
