package io.github.jqsub.qcdoc.controller;

import io.github.jqsub.qcdoc.ErrorLimits;
import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.qcdoc.JobIdentity;
import io.github.jqsub.qcdoc.Machine;
import io.github.jqsub.qcdoc.Notifier;
import io.github.jqsub.qcdoc.QueueHold;
import io.github.jqsub.qcdoc.RecoveryClock;
import io.github.jqsub.qcdoc.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** All that one {@link Recovery} is given. The controller's builder describes and checks each part. */
public record RecoverySetup(
        Machine machine,
        ErrorLimits limits,
        JobIdentity job,
        Path directory,
        Optional<IdleWatch> watch,
        int maxPowerCycles,
        int maxReruns,
        Optional<QueueHold> hold,
        List<Notifier> notifiers,
        Duration notifierTimeout,
        RecoveryClock clock,
        Wording wording,
        Consumer<Verdict.Step> listener) {}
