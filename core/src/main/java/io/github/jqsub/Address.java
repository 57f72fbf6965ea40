package io.github.jqsub;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import io.github.jqsub.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a scheduler is.
 *
 * @param dialect the address word, in lower case
 * @param destination the SSH destination, {@code [user@]host}, if the scheduler is on another machine
 * @param port the SSH port, if stated
 */
record Address(String dialect, Optional<String> destination, OptionalInt port) {
    private static final Pattern FORM = Pattern.compile(
            "(?i)([a-z][a-z0-9]*)(?:\\+ssh://([^/\\s]+@)?(?:\\[([0-9a-f:.]+)]|([^:/@\\s]+))(?::(\\d{1,5}))?/?)?");

    static Address parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        checkArgument(
                parts.matches(), "An address must look like slurm or slurm+ssh://[user@]host[:port], got \"%s\"", text);
        OptionalInt port =
                parts.group(5) == null ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(parts.group(5)));
        checkArgument(
                port.stream().allMatch(number -> number > 0 && number < 65536),
                "A port must be from 1 to 65535, got \"%s\"",
                text);
        return new Address(
                Ascii.toLowerCase(parts.group(1)),
                Optional.ofNullable(parts.group(3) != null ? parts.group(3) : parts.group(4))
                        .map(host -> Strings.nullToEmpty(parts.group(2)) + host),
                port);
    }

    /** Reads an address that names its scheduler. */
    static Address parseDefinite(String text) {
        Address address = parse(text);
        checkArgument(
                !address.dialect.equals(Adapters.AUTO),
                "The address must name its scheduler, such as slurm, got \"%s\"",
                text);
        return address;
    }

    /** Returns whether the two differ at most in the letter case of the host. */
    boolean isSame(Address other) {
        UnaryOperator<String> plain = to ->
                to.substring(0, to.lastIndexOf('@') + 1) + Ascii.toLowerCase(to.substring(to.lastIndexOf('@') + 1));
        return dialect.equals(other.dialect)
                && port.equals(other.port)
                && destination.map(plain).equals(other.destination.map(plain));
    }

    /** Opens the way to the scheduler, with these words in place of {@code ssh}. */
    Transport open(List<String> ssh, Duration patience) {
        List<String> command = new ArrayList<>(ssh);
        port.ifPresent(number -> command.addAll(List.of("-p", Integer.toString(number))));
        return destination.map(host -> Transport.ssh(command, host, patience)).orElseGet(Transport::local);
    }
}
