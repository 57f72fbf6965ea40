package io.github.jqsub.call;

import io.github.jqsub.api.JobExecutor;
import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * What callables that are all the same lambda have in common. It is a function of what each one captured, which is far
 * cheaper to serialize than a whole lambda.
 */
final class LambdaShape implements JobExecutor.Mapping<Object, Object> {
    private static final long serialVersionUID = 1;

    private final Class<?> owner;
    private final int kind;
    private final int captures;
    private final String[] names;
    private transient volatile @Nullable Method rebuild;

    private LambdaShape(Class<?> owner, SerializedLambda first) {
        this.owner = owner;
        kind = first.getImplMethodKind();
        captures = first.getCapturedArgCount();
        names = new String[] {
            first.getFunctionalInterfaceClass(),
            first.getFunctionalInterfaceMethodName(),
            first.getFunctionalInterfaceMethodSignature(),
            first.getImplClass(),
            first.getImplMethodName(),
            first.getImplMethodSignature(),
            first.getInstantiatedMethodType()
        };
    }

    /** Returns the shape and adds each callable's argument to the list, if they are one lambda of the class path. */
    static Optional<LambdaShape> split(List<?> callables, List<@Nullable Object> arguments) {
        Class<?> type = callables.get(0).getClass();
        if (!type.isHidden()
                || type.getModule().isNamed()
                || !Serializable.class.isAssignableFrom(type)
                || !callables.stream().allMatch(type::isInstance)) {
            return Optional.empty();
        }
        try {
            Method describe = type.getDeclaredMethod("writeReplace");
            describe.setAccessible(true);
            for (Object callable : callables) {
                SerializedLambda lambda = (SerializedLambda) describe.invoke(callable);
                Object[] captured = new Object[lambda.getCapturedArgCount()];
                Arrays.setAll(captured, lambda::getCapturedArg);
                arguments.add(captured.length == 1 ? captured[0] : captured);
            }
            SerializedLambda first = (SerializedLambda) describe.invoke(callables.get(0));
            return Optional.of(new LambdaShape(
                    Class.forName(first.getCapturingClass().replace('/', '.'), false, type.getClassLoader()), first));
        } catch (ReflectiveOperationException notALambda) {
            return Optional.empty();
        }
    }

    @Override
    public Object apply(Object captured) throws Exception {
        Method method = rebuild;
        if (method == null) {
            method = owner.getDeclaredMethod("$deserializeLambda$", SerializedLambda.class);
            method.setAccessible(true);
            rebuild = method;
        }
        SerializedLambda lambda = new SerializedLambda(
                owner,
                names[0],
                names[1],
                names[2],
                kind,
                names[3],
                names[4],
                names[5],
                names[6],
                captures == 1 ? new Object[] {captured} : (Object[]) captured);
        return ((Callable<?>) method.invoke(null, lambda)).call();
    }
}
