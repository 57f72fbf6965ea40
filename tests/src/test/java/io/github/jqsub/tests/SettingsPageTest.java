package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Pool;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.Retry;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the tables of {@code docs/settings.md} to the methods that there are. */
class SettingsPageTest {
    static Stream<Arguments> sections() {
        return Stream.of(
                Arguments.of("A spec", JobSpec.class),
                Arguments.of("A request", ResourceRequest.class),
                Arguments.of("A retry", Retry.class),
                Arguments.of("A pool", Pool.class),
                Arguments.of("A connection", Schedulers.Builder.class));
    }

    @ParameterizedTest
    @MethodSource("sections")
    void eachSettingHasARowAndEachRowASetting(String heading, Class<?> type) throws IOException {
        String page = Files.readString(Path.of("..", "docs", "settings.md"));
        Matcher section =
                Pattern.compile("(?ms)^## " + heading + "$(.*?)(?=^## |\\z)").matcher(page);
        assertThat(section.find()).as(heading).isTrue();
        Set<String> listed = Pattern.compile("(?m)^\\|([^|]*)")
                .matcher(section.group(1))
                .results()
                .flatMap(cell ->
                        Pattern.compile("`(\\w+)\\(").matcher(cell.group(1)).results())
                .map(name -> name.group(1))
                .collect(Collectors.toSet());

        Set<String> settings = Stream.of(type.getMethods())
                .filter(method -> method.getReturnType() == type)
                .map(Method::getName)
                .collect(Collectors.toSet());

        assertThat(Sets.difference(settings, listed))
                .as("settings without a row under \"%s\" in docs/settings.md", heading)
                .isEmpty();
        assertThat(Sets.difference(listed, settings))
                .as("rows without a setting")
                .isEmpty();
    }
}
