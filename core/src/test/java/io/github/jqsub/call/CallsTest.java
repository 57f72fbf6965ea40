package io.github.jqsub.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.JobExecutor.Call;
import io.github.jqsub.api.JobExecutor.Mapping;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CallsTest {
    private record Times(int factor) implements Mapping<Integer, Object>, Call<Object> {
        @Override
        public Object apply(Integer argument) {
            return factor * argument;
        }

        @Override
        public Object call() {
            return factor;
        }
    }

    private static List<Object> run(Object function, List<?> items) {
        ClassLoader loader = CallsTest.class.getClassLoader();
        Calls calls = new Calls(Calls.write(function, items)::substring, loader);
        return IntStream.range(0, items.size())
                .mapToObj(index -> {
                    CompletableFuture<Object> value = new CompletableFuture<>();
                    calls.run(index).complete(value, loader);
                    return value.join();
                })
                .toList();
    }

    private static List<Object> map(Mapping<Integer, Object> function) {
        return run(function, List.of(1, 2));
    }

    @Test
    void aFunctionKeepsWhateverItCaptured() {
        int number = Integer.parseInt("10");
        Object[] array = {"a", "b", "c"};
        Object alias = array;
        String nothing = System.getProperty("no.such.property");
        assertThat(map(i -> -i)).containsExactly(-1, -2);
        assertThat(map(Integer::toBinaryString)).containsExactly("1", "10");
        assertThat(map("xyz"::charAt)).containsExactly('y', 'z');
        assertThat(map(i -> i + number)).containsExactly(11, 12);
        assertThat(map(i -> array[i])).containsExactly("b", "c");
        assertThat(map(i -> i + nothing)).containsExactly("1null", "2null");
        assertThat(map(i -> array[i] + " " + (alias == array))).containsExactly("b true", "c true");
        assertThat(map(new Times(3))).containsExactly(3, 6);
    }

    @Test
    void noCallSeesWhatAnotherDidToItsFunctionOrThread() {
        List<Integer> seen = new ArrayList<>();
        assertThat(map(i -> {
                    boolean wasInterrupted = Thread.currentThread().isInterrupted();
                    Thread.currentThread().interrupt();
                    seen.add(i);
                    return seen + " " + wasInterrupted;
                }))
                .containsExactly("[1] false", "[2] false");
    }

    @Test
    void callablesAreOneLambdaOrAnyMixture() {
        List<Call<Object>> alike =
                Stream.of("a", "b").<Call<Object>>map(text -> () -> text + text).toList();
        Call<Object> constant = () -> 7L;
        assertThat(run(null, alike)).containsExactly("aa", "bb");
        assertThat(run(null, List.of(constant))).containsExactly(7L);
        assertThat(run(null, List.of(alike.get(1), constant, new Times(3)))).containsExactly("bb", 7L, 3);
    }

    @Test
    void whatALambdaCapturedMustBeSerializable() {
        Object plain = new Object();
        assertThatThrownBy(() -> map(i -> plain.hashCode()))
                .hasMessageStartingWith("The function cannot be serialized");
        assertThatThrownBy(() -> run(null, List.<Call<Object>>of(() -> plain.hashCode())))
                .hasMessageStartingWith("The callable at position 0 cannot be serialized");
        assertThatThrownBy(() -> run(null, List.<Callable<Object>>of(() -> 1)))
                .hasMessageContaining("JobExecutor.Call");
    }
}
