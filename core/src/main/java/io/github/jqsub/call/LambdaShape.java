package io.github.jqsub.call;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes a lambda again from what it captured. That is far cheaper to serialize than the whole lambda, and if it is a
 * number or nothing, a job need not load Java serialization, which would double the cost of its JVM.
 */
final class LambdaShape {
    private final String[] names;
    private final Class<?> owner;
    private final int kind;
    private final int captures;
    private final Method rebuild;

    /** Reads a shape from {@link #split}. */
    LambdaShape(String text, @Nullable ClassLoader loader) throws ReflectiveOperationException {
        // No name in a class file holds a dot.
        names = new String(Base64.getDecoder().decode(text), UTF_8).split("\\.", -1);
        owner = Class.forName(names[0].replace('/', '.'), false, loader);
        kind = Integer.parseInt(names[1]);
        captures = Integer.parseInt(names[2]);
        rebuild = owner.getDeclaredMethod("$deserializeLambda$", SerializedLambda.class);
        rebuild.setAccessible(true);
    }

    /** Returns the shape, in Base64, and adds what each object captured to the list, if all are one lambda of the class path. */
    static Optional<String> split(List<?> lambdas, List<@Nullable Object> captured) {
        Class<?> type = lambdas.get(0).getClass();
        if (!type.isHidden()
                || type.getModule().isNamed()
                || !Serializable.class.isAssignableFrom(type)
                || !lambdas.stream().allMatch(type::isInstance)) {
            return Optional.empty();
        }
        try {
            Method describe = type.getDeclaredMethod("writeReplace");
            describe.setAccessible(true);
            for (Object each : lambdas) {
                SerializedLambda lambda = (SerializedLambda) describe.invoke(each);
                Object[] values = new Object[lambda.getCapturedArgCount()];
                for (int i = 0; i < values.length; i++) {
                    values[i] = lambda.getCapturedArg(i);
                }
                captured.add(values.length == 0 ? (Object) 0 : values.length == 1 ? values[0] : values);
            }
            SerializedLambda first = (SerializedLambda) describe.invoke(lambdas.get(0));
            String names = String.join(
                    ".",
                    first.getCapturingClass(),
                    Integer.toString(first.getImplMethodKind()),
                    Integer.toString(first.getCapturedArgCount()),
                    first.getFunctionalInterfaceClass(),
                    first.getFunctionalInterfaceMethodName(),
                    first.getFunctionalInterfaceMethodSignature(),
                    first.getImplClass(),
                    first.getImplMethodName(),
                    first.getImplMethodSignature(),
                    first.getInstantiatedMethodType());
            return Optional.of(Base64.getEncoder().encodeToString(names.getBytes(UTF_8)));
        } catch (ReflectiveOperationException notALambda) {
            return Optional.empty();
        }
    }

    /** Returns the lambda that captured this. */
    Object with(@Nullable Object captured) throws ReflectiveOperationException {
        return rebuild.invoke(
                null,
                new SerializedLambda(
                        owner,
                        names[3],
                        names[4],
                        names[5],
                        kind,
                        names[6],
                        names[7],
                        names[8],
                        names[9],
                        captures == 0 ? new Object[0] : captures == 1 ? new Object[] {captured} : (Object[]) captured));
    }
}
