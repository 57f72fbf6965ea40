package io.github.jqsub.transport;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.github.jqsub.api.SchedulerUnavailableException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** Reaches a login node through the system's {@code ssh}. The far side needs only a POSIX shell and its usual tools. */
final class SshTransport implements Transport {
    private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*");
    private static final Pattern FINDS_SCHEDULER = Pattern.compile("PATH|LD_LIBRARY_PATH|(SLURM|SGE|PBS|LOADL)_\\w+");

    private static final String SURVEY = """
            printf '%s\\0' "$(id -un)" "$HOME" "$(date +%z)" "${TZ-}" "$(readlink /etc/localtime)"
            awk 'BEGIN { for (name in ENVIRON) printf "%s=%sMARK", name, ENVIRON[name] }'""";

    private final SshClient client;
    private final SshLink link;
    private final ClusterFiles files;
    private final AtomicLong commands = new AtomicLong();
    private final String user;
    private final String home;
    private final ZoneId zone;
    private final ImmutableMap<String, String> environment;

    SshTransport(SshClient client, Duration patience, SshSession.Timing timing) {
        this.client = client;
        link = new SshLink(client, patience, timing);
        files = new SshFiles(link);
        List<String> facts;
        try {
            facts = Splitter.on('\0').splitToList(link.call(SshTransport::survey));
        } catch (RuntimeException e) {
            link.close();
            throw e;
        }
        user = facts.get(0);
        home = facts.get(1);
        zone = zone(facts.get(2), facts.subList(3, 5));
        environment = facts.stream()
                .skip(5)
                .filter(fact -> fact.indexOf('=') > 0)
                .collect(ImmutableMap.toImmutableMap(
                        fact -> fact.substring(0, fact.indexOf('=')),
                        fact -> fact.substring(fact.indexOf('=') + 1),
                        (first, last) -> last));
    }

    private static String survey(SshSession session) throws SshSession.BrokenException {
        return RawText.decode(session.ask(SURVEY.replace("MARK", session.mark)).bytes)
                .replace(session.mark, "\0");
    }

    /** A named zone also knows when the offset changes. */
    static ZoneId zone(String offset, List<String> names) {
        ZoneOffset now = ZoneOffset.of(offset);
        return names.stream()
                .map(name -> name.replaceFirst("^(.*/zoneinfo/|:)", ""))
                .filter(ZoneId.getAvailableZoneIds()::contains)
                .map(ZoneId::of)
                .filter(zone -> zone.getRules().getOffset(Instant.now()).equals(now))
                .findFirst()
                .orElse(now);
    }

    @Override
    public CommandResult run(Command command) {
        return link.call(session -> {
            try {
                return run(session, command);
            } catch (SshSession.BrokenException e) {
                return new CommandResult(
                        command,
                        OptionalInt.empty(),
                        "",
                        "The connection to " + link.host + " broke: " + e.getMessage());
            }
        });
    }

    /** The command runs in the background, so that files can be read meanwhile. */
    private CommandResult run(SshSession session, Command command) throws SshSession.BrokenException {
        String name = "c" + commands.incrementAndGet();
        String file = "\"$jq_tmp\"/" + name;
        String program = command.words().get(0);
        StringBuilder start =
                new StringBuilder("cd " + Shell.quote(command.directory().orElse(home)) + " || exit 126\n");
        environment.keySet().stream()
                .filter(NAME.asMatchPredicate().and(command.hidden()))
                .forEach(hidden -> start.append("command unset " + hidden + " 2>/dev/null\n"));
        command.variables()
                .forEach((variable, value) -> start.append("export " + Shell.quote(variable + "=" + value) + "\n"));
        CompletableFuture<Integer> end = session.expect(name);
        SshSession.Reply started = session.ask("if " + finds(program) + "; then " + SshFiles.print(command.input())
                + " >" + file + ".in && ( exec 8<&-; {\n"
                + "(" + start + "exec " + Shell.join(command.words()) + ") <" + file + ".in >" + file
                + ".out 2>" + file + ".err 9>&- &\n"
                + "echo $! >" + file + ".pid; wait $!; echo \"" + session.mark + " " + name
                + " $?\" >&9; } >/dev/null 2>&1 & )\nelse (exit 127); fi");
        if (started.code == 127) {
            throw new MissingCommandException(program, link.host);
        } else if (started.code != 0) {
            throw new SchedulerUnavailableException("Cannot start " + program + " on " + link.host + ": "
                    + started.text().strip());
        }
        Optional<Integer> code = session.awaitEnd(command, end);
        String kill = "{ read -r jq_p <" + file + ".pid; kill -9 $jq_p $(pgrep -P $jq_p); } 2>/dev/null\n";
        SshSession.Reply answer = session.ask((code.isEmpty() ? kill : "") + "cat " + file + ".out \"$jq_tmp/s\" "
                + file + ".err && rm -f " + file + ".*");
        List<String> streams = Splitter.on(session.mark + "s").limit(2).splitToList(answer.text());
        return new CommandResult(
                command,
                code.isPresent() && answer.code == 0 ? OptionalInt.of(code.get()) : OptionalInt.empty(),
                streams.get(0),
                streams.size() > 1 ? streams.get(1) : "");
    }

    private static String finds(String program) {
        return "command -v -- " + Shell.quote(program) + " >/dev/null";
    }

    /** The user's login shell reads the command, and may be a csh. */
    @Override
    public List<String> onTerminal(List<String> words) {
        checkArgument(
                words.stream().noneMatch(CharMatcher.anyOf("\r\n")::matchesAnyOf),
                "An interactive command over SSH cannot hold a line break");
        List<String> remote = new ArrayList<>(List.of("env"));
        Maps.filterKeys(environment, FINDS_SCHEDULER.asMatchPredicate()::test)
                .forEach((name, value) -> remote.add(name + "=" + value));
        remote.addAll(words);
        return client.onTerminal(Shell.join(remote).replace("!", "'\\!'"));
    }

    @Override
    public boolean has(String program) {
        return link.call(session -> session.ask(finds(program)).code == 0);
    }

    @Override
    public Map<String, String> environment() {
        return environment;
    }

    @Override
    public String user() {
        return user;
    }

    @Override
    public String directory() {
        return home;
    }

    @Override
    public ZoneId zone() {
        return zone;
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public ClusterFiles files() {
        return files;
    }

    @Override
    public void close() {
        link.close();
    }

    @Override
    public String toString() {
        return link.host;
    }
}
