package io.github.jqsub.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class RawTextProperties {
    /** Stray bytes among whole characters, one of which has a second half that looks like a stray byte's stand-in. */
    @Provide
    Arbitrary<byte[]> names() {
        return Arbitraries.oneOf(
                        Arbitraries.bytes().filter(b -> b != 0 && b != '/').map(b -> new byte[] {b}),
                        Arbitraries.of("é", "\uD83D\uDC80", "\uFFFD", "'", "\n", "\r", "%")
                                .map(text -> text.getBytes(UTF_8)))
                .list()
                .ofMinSize(1)
                .ofMaxSize(20)
                .map(parts -> Bytes.concat(parts.toArray(byte[][]::new)));
    }

    @Property(seed = "1", tries = 300)
    void bytesSurviveAStringAndAPath(@ForAll("names") byte[] bytes) {
        String name = RawText.decode(bytes);
        assertThat(RawText.encode(name)).isEqualTo(bytes);
        assertThat(RawText.nameOf(RawText.resolve(Path.of("/none"), name))).isEqualTo(name);
    }

    @Property(seed = "1", tries = 40)
    void bytesSurviveAShell(@ForAll("names") byte[] bytes) throws IOException {
        for (String shell : List.of("sh", "bash")) {
            Process process = new ProcessBuilder(shell).start();
            try (OutputStream in = process.getOutputStream()) {
                in.write(("printf %s " + Shell.quote(RawText.decode(bytes))).getBytes(UTF_8));
            }
            assertThat(process.getInputStream().readAllBytes()).isEqualTo(bytes);
        }
    }
}
