package io.github.jqsub.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class TextProperties {
    @Property(seed = "1")
    void aLineHasNoControlCharacter(@ForAll String text) {
        assertThat(Screen.line("\033[" + text + "\u009b").chars()).noneMatch(Character::isISOControl);
    }

    @Property(seed = "2")
    void jsonIsPrintableAndReadsBack(@ForAll String text) throws IOException {
        StringBuilder json = new StringBuilder();
        StatusJson.quote(json, text + "\"\\");
        assertThat(json.toString()).matches("\"([ !#-\\[\\]-~]|\\\\[\"\\\\u])*+\"");
        // A properties file has the same escapes.
        java.util.Properties read = new java.util.Properties();
        read.load(new StringReader("text=" + json));
        assertThat(read.getProperty("text")).isEqualTo('"' + text + "\"\\\"");
    }

    @Property(seed = "3")
    void timesReadAlikeInEachForm(@ForAll @IntRange(max = 10_000_000) int seconds) {
        Duration time = Duration.ofSeconds(seconds);
        assertThat(List.of(
                        seconds + "s",
                        Durations.clock(time),
                        time.toDays() + "D" + time.toHoursPart() + "h " + time.toMinutesPart() + "m"
                                + time.toSecondsPart() + "s"))
                .map(Durations::parse)
                .containsOnly(time);
    }
}
