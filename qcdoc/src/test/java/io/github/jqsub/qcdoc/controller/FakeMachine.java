package io.github.jqsub.qcdoc.controller;

import static com.google.common.base.Preconditions.checkState;

import io.github.jqsub.qcdoc.Counters;
import io.github.jqsub.qcdoc.Diagnostics;
import io.github.jqsub.qcdoc.ErrorLimits;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.Failure;
import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.qcdoc.Machine;
import io.github.jqsub.qcdoc.MachineLostException;
import io.github.jqsub.qcdoc.RecoveryController;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A machine that meets the given faults in their order, each at the next call that can have it. */
final class FakeMachine implements Machine {
    static final ErrorLimits LIMITS = ErrorLimits.of(Map.of("SCU", 10L));

    enum Fault {
        NOT_ALLOCATED,
        LOST_CONNECTING,
        BOOT_FAILS,
        LOST_BOOTING,
        HANG,
        LOST_RUNNING,
        SCRIPT_FAILS,
        LOST_KILLING,
        CHECKSUM_FAILS,
        LOST_TESTING,
        OVER_LIMIT,
        NO_COUNTERS,
        LOST_COUNTING,
        LOST_DETACHING,
        CYCLE_FAILS,
        LOST_CYCLING
    }

    final List<String> calls = new ArrayList<>();

    /** The faults met since the program last started. */
    final Set<Fault> ofLastRun = EnumSet.noneOf(Fault.class);

    boolean connected;
    private final Deque<Fault> faults;

    FakeMachine(List<Fault> faults) {
        this.faults = new ArrayDeque<>(faults);
    }

    int count(String call) {
        return Collections.frequency(calls, call);
    }

    private boolean meets(Fault fault) {
        if (faults.peek() != fault) {
            return false;
        }
        ofLastRun.add(faults.remove());
        return true;
    }

    private Optional<Failure> call(String name, Fault loss, Fault failure) {
        call(name, loss);
        return meets(failure) ? Optional.of(new Failure(name + " failed", "output of " + name)) : Optional.empty();
    }

    private void call(String name, Fault loss) {
        calls.add(name);
        checkState(connected != name.equals("powerCycle"), "%s came out of order: %s", name, calls);
        if (meets(loss)) {
            throw new MachineLostException("lost in " + name);
        }
    }

    @Override
    public Optional<Event.Refusal> precheck(Diagnostics diagnostics) {
        return meets(Fault.NOT_ALLOCATED)
                ? Optional.of(new Event.NotAllocated(new Failure("not ours", "")))
                : Optional.empty();
    }

    @Override
    public void connect(Diagnostics diagnostics) {
        checkState(!connected, "connected twice: %s", calls);
        connected = true;
        call("connect", Fault.LOST_CONNECTING);
    }

    @Override
    public Optional<Failure> boot(Diagnostics diagnostics) {
        return call("boot", Fault.LOST_BOOTING, Fault.BOOT_FAILS);
    }

    @Override
    public CompletableFuture<Integer> start(Diagnostics diagnostics) {
        calls.add("start");
        ofLastRun.clear();
        if (meets(Fault.HANG)) {
            return new CompletableFuture<>();
        }
        return meets(Fault.LOST_RUNNING)
                ? CompletableFuture.failedFuture(new MachineLostException("lost while running"))
                : CompletableFuture.completedFuture(meets(Fault.SCRIPT_FAILS) ? 3 : 0);
    }

    @Override
    public void kill(Diagnostics diagnostics) {
        call("kill", Fault.LOST_KILLING);
    }

    @Override
    public Optional<Failure> testChecksums(Diagnostics diagnostics) {
        return call("testChecksums", Fault.LOST_TESTING, Fault.CHECKSUM_FAILS);
    }

    @Override
    public Counters readCounters(Diagnostics diagnostics) {
        call("readCounters", Fault.LOST_COUNTING);
        return Counters.parse(meets(Fault.OVER_LIMIT) ? "SCU 11" : meets(Fault.NO_COUNTERS) ? "" : "SCU 10");
    }

    @Override
    public void detach(Diagnostics diagnostics) {
        call("detach", Fault.LOST_DETACHING);
    }

    @Override
    public void disconnect() {
        connected = false;
    }

    @Override
    public Optional<Failure> powerCycle(Diagnostics diagnostics) {
        return call("powerCycle", Fault.LOST_CYCLING, Fault.CYCLE_FAILS);
    }

    RecoveryController.Builder controller() {
        return RecoveryController.builder(this, LIMITS)
                .clock(new FakeClock())
                .watch(IdleWatch.of(Duration.ofHours(1), Path.of("never-written")))
                .notifier((job, event) -> {})
                .onStep(step -> {});
    }
}
