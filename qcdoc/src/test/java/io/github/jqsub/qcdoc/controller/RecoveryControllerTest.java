package io.github.jqsub.qcdoc.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.qcdoc.Event;
import io.github.jqsub.qcdoc.IdleWatch;
import io.github.jqsub.qcdoc.Notifier;
import io.github.jqsub.qcdoc.RecoveryClock;
import io.github.jqsub.qcdoc.RecoveryController;
import io.github.jqsub.qcdoc.Verdict;
import io.github.jqsub.qcdoc.support.Waiting;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class RecoveryControllerTest {
    private static FakeMachine machine(FakeMachine.Fault... faults) {
        return new FakeMachine(List.of(faults));
    }

    private static List<String> notes(Verdict verdict) {
        return Lists.transform(verdict.history(), Verdict.Step::note);
    }

    @Test
    void historyListsTheStatesInOrder() {
        Verdict verdict = machine(FakeMachine.Fault.HANG).controller().build().run();

        assertThat(verdict.history().stream()
                        .filter(step -> step.note().isEmpty())
                        .map(step -> step.state() + " " + step.powerCycles() + "." + step.bootAttempt()))
                .containsExactly(
                        "PRECHECK 0.0",
                        "CONNECT 0.0",
                        "BOOT 0.1",
                        "RUN 0.1",
                        "KILL 0.1",
                        "DECIDE 0.1",
                        "POWER_CYCLE 0.1",
                        "CONNECT 1.0",
                        "BOOT 1.1",
                        "RUN 1.1",
                        "FINISH 1.1");
    }

    @Test
    void hangWithoutBudgetIsBrokenAndTheMailNamesTheCause() {
        Verdict verdict = machine(FakeMachine.Fault.HANG)
                .controller()
                .maxPowerCycles(0)
                .whenBroken(self -> {
                    throw new SchedulerException("server down");
                })
                .build()
                .run();

        assertThat(verdict.status()).isEqualTo(Verdict.Status.BROKEN);
        assertThat(verdict.events())
                .extracting(Event::kind)
                .containsExactly(Event.Kind.IDLE, Event.Kind.MAXIMUM_REACHED, Event.Kind.JOBS_HELD);
        assertThat(verdict.events().get(2).details()).contains("looks idle", "server down");
    }

    @Test
    void rerunsUpToItsBound() {
        FakeMachine.Fault[] twoBadRuns = {FakeMachine.Fault.OVER_LIMIT, FakeMachine.Fault.CHECKSUM_FAILS};

        Verdict once = machine(twoBadRuns).controller().maxReruns(1).build().run();
        Verdict often = machine(twoBadRuns).controller().maxReruns(5).build().run();

        assertThat(once.status()).isEqualTo(Verdict.Status.RERUN_ADVISED);
        assertThat(often.status()).isEqualTo(Verdict.Status.OK);
        assertThat(often.reruns()).isEqualTo(2);
        assertThat(often.powerCycles()).isZero();
    }

    @Test
    void notifiersThatFailOrHangChangeNothing() {
        BlockingQueue<Event> heard = new LinkedBlockingQueue<>();

        Verdict verdict = machine(FakeMachine.Fault.HANG)
                .controller()
                .notifier((job, event) -> Waiting.until(new CompletableFuture<>(), Duration.ofDays(1)))
                .notifier((job, event) -> {
                    throw new IllegalStateException("no mail today");
                })
                .notifier((job, event) -> heard.add(event))
                .notifier(Notifier.logging())
                .notifierTimeout(Duration.ofSeconds(3))
                .build()
                .run();

        assertThat(verdict.status()).isEqualTo(Verdict.Status.OK);
        assertThat(heard).containsExactlyElementsOf(verdict.events());
        assertThat(notes(verdict))
                .anyMatch(note -> note.contains("no mail today"))
                .anyMatch(note -> note.contains("A notifier hangs"));
    }

    @Test
    void warnsOnceWhenNothingIsWatched() {
        Verdict verdict = machine(FakeMachine.Fault.LOST_RUNNING)
                .controller()
                .watch(IdleWatch.of(Duration.ofSeconds(1)))
                .build()
                .run();

        assertThat(notes(verdict)).filteredOn(note -> note.contains("IDLEFILE")).hasSize(1);
    }

    @Test
    void cancelBeforeTheRunStartsNothing() {
        FakeMachine machine = machine();
        RecoveryController controller = machine.controller().build();

        controller.cancel();

        assertThat(controller.run().status()).isEqualTo(Verdict.Status.CANCELLED);
        assertThat(machine.calls).isEmpty();
        assertThat(Thread.interrupted()).isFalse();
        assertThatThrownBy(controller::run).hasMessageContaining("only once");
    }

    @Test
    void interruptCancelsAndKeepsTheFlag() {
        FakeMachine machine = machine(FakeMachine.Fault.HANG);

        Verdict verdict = machine.controller()
                .clock(RecoveryClock.system())
                .onStep(step -> {
                    if (step.state() == RecoveryController.State.RUN) {
                        Thread.currentThread().interrupt();
                    }
                })
                .build()
                .run();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(verdict.status()).isEqualTo(Verdict.Status.CANCELLED);
        assertThat(verdict.events()).isEmpty();
        assertThat(machine.connected).isFalse();
    }
}
