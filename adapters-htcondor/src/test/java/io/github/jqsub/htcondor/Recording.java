package io.github.jqsub.htcondor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.io.Resources;
import io.github.jqsub.testkit.ScriptedTransport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a real HTCondor of one version answered. */
enum Recording {
    V23("23.9.6"),
    V25("25.14.1");

    private final String version;

    Recording(String version) {
        this.version = version;
    }

    /** Returns a transport that gives these answers in turn. */
    ScriptedTransport answers(String... names) {
        ScriptedTransport transport = new ScriptedTransport();
        for (String name : names) {
            Matcher entry = entry(name);
            transport.then(
                    Integer.parseInt(entry.group(2)),
                    stdout(name),
                    entry.group(1)
                            .lines()
                            .filter(line -> line.startsWith("stderr: "))
                            .map(line -> line.substring(8) + "\n")
                            .collect(joining()));
        }
        return transport;
    }

    String stdout(String name) {
        return entry(name)
                .group(1)
                .lines()
                .filter(line -> !line.startsWith("stderr: "))
                .map(line -> line + "\n")
                .collect(joining());
    }

    private Matcher entry(String name) {
        try {
            String text = Resources.toString(Resources.getResource("recordings/" + version + ".txt"), UTF_8)
                    .replace("\r\n", "\n");
            Matcher entry = Pattern.compile("(?ms)^## " + name + "\n\\$ .*?\n(.*?)^\\[rc (\\d+)]")
                    .matcher(text);
            if (!entry.find()) {
                throw new AssertionError("There is no answer " + name);
            }
            return entry;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
