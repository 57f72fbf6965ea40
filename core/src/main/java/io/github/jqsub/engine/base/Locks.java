package io.github.jqsub.engine.base;

import static java.util.Objects.requireNonNull;

import com.google.common.reflect.Reflection;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.inprocess.InProcessBackEnd;
import io.github.jqsub.spi.inprocess.Simulation;
import io.github.jqsub.transport.ClusterFiles;
import io.github.jqsub.transport.Transport;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A connection's locks, and the rules for them. They are taken in the order of {@link Name}, and the lock of the job table
 * last. Files are never touched under that last one, and no scheduler command runs under any. The rules are checked wherever
 * assertions are on, as in all tests.
 */
public final class Locks {
    /** The locks under which files are read and written. */
    public enum Name {
        /** The index of keys. */
        KEYS,
        /** What is known of workers and their logs. */
        WORKERS,
        /** The copies of class paths and of inherited variables. */
        COPIES,
        /** The end of this driver's journals. */
        JOURNAL
    }

    private final List<Object> monitors =
            Stream.generate(Object::new).limit(Name.values().length).toList();
    private final Object table;

    /** Makes them, given the monitor of the job table. */
    public Locks(Object table) {
        this.table = table;
    }

    /** Returns a monitor that the caller is about to synchronize on. */
    @SuppressWarnings("EnumOrdinal") // The order of the constants is the order of the locks.
    public Object take(Name name) {
        Object monitor = monitors.get(name.ordinal());
        assert Thread.holdsLock(monitor) || !holdsAnyFrom(name.ordinal()) : name + " is taken out of order";
        return monitor;
    }

    private boolean holdsAnyFrom(int first) {
        return Thread.holdsLock(table) || monitors.stream().skip(first).anyMatch(Thread::holdsLock);
    }

    /** Returns whether this thread holds any of the locks. */
    public boolean isAnyHeld() {
        return holdsAnyFrom(0);
    }

    /** Returns files that check the rules, if assertions are on. */
    public ClusterFiles checked(ClusterFiles files) {
        return checked(ClusterFiles.class, files, method -> !Thread.holdsLock(table));
    }

    /** Returns an adapter that checks the rules, if assertions are on. Its methods that take a transport run commands. */
    public SchedulerAdapter checked(SchedulerAdapter adapter) {
        Class<? extends SchedulerAdapter> type = adapter instanceof Simulation
                ? Simulation.class
                : adapter instanceof InProcessBackEnd ? InProcessBackEnd.class : SchedulerAdapter.class;
        return checked(
                type,
                adapter,
                method -> !(method.getName().equals("submit")
                                || List.of(method.getParameterTypes()).contains(Transport.class))
                        || !isAnyHeld());
    }

    private static <T> T checked(Class<? extends T> type, T target, Predicate<Method> isAllowed) {
        return !Locks.class.desiredAssertionStatus()
                ? target
                : Reflection.newProxy(type, (proxy, method, arguments) -> {
                    assert isAllowed.test(method) : method.getName() + " is called under a lock";
                    try {
                        return method.invoke(target, arguments);
                    } catch (InvocationTargetException e) {
                        throw requireNonNull(e.getCause());
                    }
                });
    }
}
