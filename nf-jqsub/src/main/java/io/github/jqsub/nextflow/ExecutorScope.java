package io.github.jqsub.nextflow;

import groovy.lang.Closure;
import java.util.Map;
import java.util.Optional;
import nextflow.executor.Executor;
import nextflow.processor.TaskMonitor;
import nextflow.processor.TaskPollingMonitor;
import nextflow.processor.TaskRun;
import nextflow.util.Duration;
import org.codehaus.groovy.runtime.InvokerHelper;
import org.jspecify.annotations.Nullable;

/**
 * The settings in the configuration's scope {@code executor}. The session holds them up to Nextflow 25.04, and the
 * executor's property {@code config} from 25.10, so the calls are bound at run time.
 */
final class ExecutorScope {
    /** A job's end wakes the monitor, but not while it is making a pass. A pass reads no file and runs no command. */
    private static final Duration POLL_INTERVAL = Duration.of(100);

    private final Executor executor;
    private final @Nullable Object config;

    ExecutorScope(Executor executor) {
        this.executor = executor;
        config = InvokerHelper.getMetaClass(executor).hasProperty(executor, "config") == null
                ? null
                : InvokerHelper.getProperty(executor, "config");
    }

    /** Returns Nextflow's usual monitor, which applies {@code queueSize}, {@code pollInterval} and {@code submitRateLimit}. */
    TaskMonitor newMonitor(int defaultQueueSize) {
        Object[] arguments = config == null
                ? new Object[] {executor.getSession(), executor.getName(), defaultQueueSize, POLL_INTERVAL}
                : new Object[] {executor.getSession(), config, executor.getName(), defaultQueueSize, POLL_INTERVAL};
        return (TaskMonitor) InvokerHelper.invokeStaticMethod(TaskPollingMonitor.class, "create", arguments);
    }

    Optional<String> account() {
        return get("account").flatMap(Values::text);
    }

    boolean isMemoryPerCpu() {
        return get("perCpuMemAllocation")
                .flatMap(Values::text)
                .map(Boolean::parseBoolean)
                .orElse(false);
    }

    /** Returns the name that {@code jobName} gives a task, or else one that all tasks of its process share. */
    String jobName(TaskRun task) {
        return get("jobName")
                .map(name -> name instanceof Closure<?> rule ? evaluate(rule, task) : name)
                .flatMap(Values::text)
                .orElseGet(() -> "nf-" + task.getProcessor().getName());
    }

    private static @Nullable Object evaluate(Closure<?> rule, TaskRun task) {
        Closure<?> bound = (Closure<?>) rule.clone();
        bound.setDelegate(Map.of("task", task.getConfig()));
        bound.setResolveStrategy(Closure.DELEGATE_FIRST);
        return bound.call();
    }

    private Optional<Object> get(String name) {
        return Optional.ofNullable(InvokerHelper.invokeMethod(
                config == null ? executor.getSession() : config,
                "getExecConfigProp",
                new @Nullable Object[] {executor.getName(), name, null}));
    }
}
