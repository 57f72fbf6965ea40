package io.github.jqsub;

import com.google.common.base.Ascii;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the site file for an address, as {@link Schedulers#findSite} describes. */
final class SiteSearch {
    private static final String VARIABLE = "JQSUB_SITE";

    private SiteSearch() {}

    static Optional<Site> find(Address address, Map<String, String> variables) {
        String named = variables.getOrDefault(VARIABLE, "");
        if (Ascii.equalsIgnoreCase(named, "none")) {
            return Optional.empty();
        }
        try {
            if (!named.isEmpty() && isFor(Path.of(named), address)) {
                return Optional.of(Schedulers.site(Path.of(named)));
            }
        } catch (SchedulerException e) {
            throw new SchedulerException("The site file in " + VARIABLE + " cannot be used. " + e.getMessage(), e);
        }
        List<Path> claims = filesIn(folder(variables)).stream()
                .filter(file -> isFor(file, address))
                .toList();
        if (claims.size() > 1) {
            throw new SchedulerException("The site files " + claims.get(0) + " and " + claims.get(1)
                    + " name the same address. Keep one of them, or choose one with " + VARIABLE + ".");
        }
        return claims.stream().findFirst().map(Schedulers::site);
    }

    /** The XDG specification has a relative path ignored. */
    private static Path folder(Map<String, String> variables) {
        Path stated = Path.of(variables.getOrDefault("XDG_CONFIG_HOME", ""));
        String home = variables.getOrDefault("HOME", "");
        return (stated.isAbsolute()
                        ? stated
                        : Path.of(home.isEmpty() ? System.getProperty("user.home") : home, ".config"))
                .resolve("jqsub");
    }

    /** Hidden files are those of editors and desktops. */
    private static List<Path> filesIn(Path folder) {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(file -> file.getFileName().toString().matches("(?is)[^.].*\\.properties"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new SchedulerException("Cannot list the site files in " + folder + ": " + e, e);
        }
    }

    /** The rest of a file is not judged here, since one for another cluster may need a module that this program lacks. */
    private static boolean isFor(Path file, Address address) {
        List<String> texts = Site.addressesIn(file);
        if (texts.isEmpty()) {
            throw new SchedulerException(
                    file + ": it names no address. Say which cluster it is for, with a line such as "
                            + "\"address = slurm\" or \"address = slurm+ssh://user@host\".");
        }
        try {
            return texts.stream().map(Address::parseDefinite).toList().stream().anyMatch(address::isSame);
        } catch (IllegalArgumentException e) {
            throw new SchedulerException(file + ": address: " + e.getMessage(), e);
        }
    }
}
