package io.github.jqsub.testkit;

import static java.util.Objects.requireNonNull;

import io.github.jqsub.api.Scheduler;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives each JUnit Jupiter test a new {@link FakeScheduler}, and closes it afterwards. A test and its {@code
 * BeforeEach} and {@code AfterEach} methods get the same one, as a parameter of type {@link FakeScheduler} or {@link
 * Scheduler}.
 */
@SuppressWarnings("exports")
public final class FakeSchedulerExtension implements ParameterResolver, AfterEachCallback {
    private final FakeScheduler.Builder builder;
    private final ExtensionContext.Namespace namespace = ExtensionContext.Namespace.create(this);

    /** For {@code @ExtendWith}: fakes with no limits. */
    public FakeSchedulerExtension() {
        this(FakeScheduler.builder());
    }

    private FakeSchedulerExtension(FakeScheduler.Builder builder) {
        this.builder = requireNonNull(builder, "builder");
    }

    /** For {@code @RegisterExtension}: fakes from this builder. */
    public static FakeSchedulerExtension of(FakeScheduler.Builder builder) {
        return new FakeSchedulerExtension(builder);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        Class<?> type = parameter.getParameter().getType();
        return type == FakeScheduler.class || type == Scheduler.class;
    }

    @Override
    public FakeScheduler resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (context.getTestMethod().isEmpty()) {
            throw new ParameterResolutionException(
                    "Each test gets its own FakeScheduler: take it in the test or in a @BeforeEach method, not in "
                            + parameter.getDeclaringExecutable());
        }
        return context.getStore(namespace)
                .getOrComputeIfAbsent(FakeScheduler.class, key -> builder.build(), FakeScheduler.class);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        FakeScheduler fake = context.getStore(namespace).remove(FakeScheduler.class, FakeScheduler.class);
        if (fake != null) {
            fake.close();
        }
    }
}
