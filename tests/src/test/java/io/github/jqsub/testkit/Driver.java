package io.github.jqsub.testkit;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.engine.Engine;
import io.github.jqsub.spi.Timeline;
import io.github.jqsub.transport.ClusterFiles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Set;

/** A connection to a fake cluster that can be killed, or find the disk full, in the middle of a write. Its jobs are spared. */
final class Driver {
    private static final Set<String> WRITES = Set.of("makeDirectories", "write", "append", "create", "link");

    /** Unwinds the stack of a driver that has been killed. */
    static final class Killed extends Error {
        private static final long serialVersionUID = 1;
    }

    final FakeScheduler fake;

    private final ClusterFiles mount;
    private long writesLeft = Long.MAX_VALUE;
    private boolean fatal;
    private boolean once;
    private boolean dead;

    private final Interleaving interleaving;
    private MortalTimeline threads;

    Driver(FakeScheduler base) {
        this(base, null);
    }

    /** Makes one in whose file calls the rest of the simulation goes on, unless the interleaving is null. */
    Driver(FakeScheduler base, Interleaving interleaving) {
        this.interleaving = interleaving;
        mount = base.cluster.mount();
        ClusterFiles files = (ClusterFiles) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {ClusterFiles.class},
                (proxy, method, arguments) -> call((ClusterFiles) proxy, method, arguments));
        fake = base.reconnect(
                builder -> builder.withTransport(new MemoryTransport(files, base.cluster.directory)), this::mortal);
    }

    private Timeline mortal(Timeline time) {
        threads = interleaving == null ? null : new MortalTimeline(time);
        return threads == null ? time : threads;
    }

    void kill() {
        dead = true;
        fake.timeline.close();
        if (threads != null) {
            threads.kill();
        }
    }

    void killAfter(int writes) {
        writesLeft = writes;
        fatal = true;
    }

    void fillDiskAfter(int writes) {
        writesLeft = writes;
        fatal = false;
    }

    void failOneWriteAfter(int writes) {
        fillDiskAfter(writes);
        once = true;
    }

    void recover() {
        writesLeft = Long.MAX_VALUE;
    }

    private Object call(ClusterFiles proxy, Method method, Object[] arguments) throws Throwable {
        if (method.isDefault() && !method.getName().equals("refresh")) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }

        if (interleaving != null && !dead) {
            if (((Engine) fake.engine).locks().isAnyHeld()) {
                threads.stall(() -> interleaving.maybe(6));
            } else {
                interleaving.maybe(6);
            }
        }
        if (dead) {
            throw new Killed();
        }
        if (WRITES.contains(method.getName()) && writesLeft-- <= 0) {
            if (writesLeft == -1 && Set.of("write", "append").contains(method.getName())) {
                String text = (String) arguments[1];
                method.invoke(mount, arguments[0], text.substring(0, text.length() * 2 / 3));
            }
            if (once) {
                recover();
            }
            if (fatal) {
                kill();
                throw new Killed();
            }
            throw new SchedulerException("Cannot write " + arguments[0] + ": No space left on device");
        }
        try {
            return method.invoke(mount, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
