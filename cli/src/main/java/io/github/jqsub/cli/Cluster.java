package io.github.jqsub.cli;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobId;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Site;
import io.github.jqsub.view.JobView;
import io.github.jqsub.view.SpoolView;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where the scheduler and the spool are, and the ways to them. */
final class Cluster {
    private static final String AUTO = "auto";

    @Option(
            names = "--on",
            paramLabel = "ADDRESS",
            description =
                    "The scheduler, such as slurm, local or sge+ssh://user@host. By default it is the spool's, or else the one that is installed.")
    @Nullable
    String address;

    @Option(
            names = {"-C", "--dir"},
            paramLabel = "DIR",
            description =
                    "The directory in which jobs run and the spool lies. By default it is the current one, or over SSH the home directory.")
    Path directory = Path.of("");

    @Option(names = "--spool", paramLabel = "DIR", description = "The spool, if it is not .jqsub in that directory.")
    Path spool = Path.of(".jqsub");

    @Option(names = "--site", paramLabel = "SITE", description = "A site file, or the name of a built-in site.")
    @Nullable
    String site;

    @Option(names = "--ssh-config", paramLabel = "FILE", description = "A configuration file for ssh.")
    @Nullable
    Path sshConfig;

    private String address() {
        return address == null ? AUTO : address.strip();
    }

    /** Returns the part of the address that leads to the machine; empty for this one. */
    private String route() {
        int plus = address().indexOf('+');
        return plus < 0 ? "" : address().substring(plus);
    }

    /** Returns whether a word names a site file, and not a built-in site or a dialect. */
    static boolean isSiteFile(String word) {
        return word.contains("/") || word.contains(".");
    }

    Optional<Site> site() {
        try {
            return Optional.ofNullable(site)
                    .map(name -> isSiteFile(name) ? Schedulers.site(Path.of(name)) : Schedulers.site(name));
        } catch (SchedulerException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    /** Returns the site if it is all that was named, so that no scheduler need be there. */
    Optional<Site> siteAlone() {
        return address == null ? site() : Optional.empty();
    }

    private Schedulers.Builder builder(String to) {
        checkArgument(
                !route().isEmpty() || Files.isDirectory(directory.toAbsolutePath()),
                "There is no directory %s",
                directory);
        Schedulers.Builder builder =
                Schedulers.builder(to).withDirectory(directory).withSpool(spool);
        if (sshConfig != null) {
            builder.withSshCommand("ssh", "-F", sshConfig.toString());
        }
        site().ifPresent(builder::withSite);
        return builder;
    }

    /** Returns where the spool is, for a message. */
    String spoolName() {
        Path path = directory.resolve(spool);
        return route().isEmpty() ? path.toAbsolutePath().normalize().toString() : path + " on " + address();
    }

    SpoolView view() {
        return builder(address()).view();
    }

    /** Connects for new jobs. */
    Scheduler connect() {
        if (address != null) {
            return builder(address).connect();
        }
        Optional<String> dialect = site().map(Site::dialect);
        if (dialect.isEmpty()) {
            try (SpoolView view = view()) {
                dialect = view.dialect();
            }
        }
        return builder(dialect.orElse(AUTO)).connect();
    }

    /** Starts making the connections that stored jobs need. */
    Connections connections() {
        return new Connections();
    }

    /** Each stored job is dealt with on its own scheduler and in its own directory, whichever the address names. */
    final class Connections implements AutoCloseable {
        private final Map<List<String>, Scheduler> open = new LinkedHashMap<>();

        Scheduler of(JobView job) {
            // A job that runs again keeps its account, set-up lines and variables, unless --site names others.
            Optional<Site> stored = site == null ? job.site() : Optional.empty();
            List<String> fields = stored.map(its -> its.toFields(List.of())).orElse(List.of());
            return open.computeIfAbsent(List.of(job.dialect(), job.connectionDirectory(), fields.toString()), key -> {
                Schedulers.Builder builder = builder(job.dialect() + route());
                stored.ifPresent(builder::withSite);
                Path then = Path.of(job.connectionDirectory());
                // A spool that lies in the directory moves with it.
                if (route().isEmpty() && !spool.equals(Path.of(".jqsub")) && Files.isDirectory(then)) {
                    builder.withDirectory(then)
                            .withSpool(directory.resolve(spool).toAbsolutePath());
                } else if (!route().isEmpty() && spool.isAbsolute()) {
                    builder.withDirectory(then);
                }
                return builder.connect();
            });
        }

        /** Returns the ids of these jobs by their connections. */
        Map<Scheduler, List<JobId>> ids(List<JobView> jobs) {
            Map<Scheduler, List<JobId>> ids = new LinkedHashMap<>();
            jobs.forEach(job ->
                    ids.computeIfAbsent(of(job), key -> new ArrayList<>()).add(job.id()));
            return ids;
        }

        /** Follows these jobs, and so does what is due for them. */
        List<JobGroup> attach(List<JobView> jobs) {
            return ids(jobs).entrySet().stream()
                    .map(each -> each.getKey().attachAll(each.getValue()))
                    .toList();
        }

        @Override
        public void close() {
            open.values().forEach(Scheduler::close);
        }
    }
}
