package io.github.jqsub.benchmarks;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.reflect.Reflection;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A way to this machine's scheduler that notes each command. */
final class Intercepted {
    private final List<String> commands = Collections.synchronizedList(new ArrayList<>());
    private final AtomicInteger failures = new AtomicInteger();
    private final Transport transport;

    Intercepted() {
        this(Transport.local());
    }

    Intercepted(Transport bare) {
        transport = Reflection.newProxy(Transport.class, (proxy, method, arguments) -> {
            try {
                Object answer = method.invoke(bare, arguments);
                if (answer instanceof CommandResult result) {
                    commands.add(((Command) arguments[0]).words().get(0));
                    failures.addAndGet(result.succeeded() ? 0 : 1);
                }
                return answer;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    Transport transport() {
        return transport;
    }

    /** Returns the programs that have run since the last {@link #reset}. */
    List<String> commands() {
        return List.copyOf(commands);
    }

    int failures() {
        return failures.get();
    }

    void reset() {
        commands.clear();
        failures.set(0);
    }

    @Override
    public String toString() {
        return ImmutableMultiset.copyOf(commands()).toString();
    }
}
