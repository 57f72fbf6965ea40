package io.github.jqsub.call;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class SerialTest {
    @Test
    void numbersKeepTheirTypeAndValueAndTextStaysText() throws Exception {
        for (Object value : Arrays.asList(
                Integer.MIN_VALUE,
                7,
                7L,
                Long.MAX_VALUE,
                7.0,
                -0.0,
                Double.NaN,
                Double.MIN_VALUE,
                7f,
                (short) 7,
                "#I7",
                null)) {
            String text = Serial.write(value);
            assertThat(text).doesNotContain(" ", ",", ";", "\n");
            assertThat(Serial.read(text, null)).isEqualTo(value);
        }
    }
}
