package io.github.jqsub.slurm;

import com.google.common.base.Splitter;
import io.github.jqsub.transport.Transport;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The controller's settings. */
final class Config {
    private final Map<String, String> settings = new HashMap<>();

    private Config() {}

    static Config read(Transport transport) {
        Config config = new Config();
        transport
                .run(Commands.of("scontrol", "show", "config"))
                .checkedStdout()
                .lines()
                .map(Splitter.on('=').limit(2).trimResults()::splitToList)
                .filter(pair -> pair.size() == 2)
                .forEach(pair -> config.settings.putIfAbsent(pair.get(0), pair.get(1)));
        return config;
    }

    /** Returns a setting; empty if it is not set. */
    String get(String name) {
        String value = settings.getOrDefault(name, "");
        return Set.of("(null)", "none").contains(value) ? "" : value;
    }

    /** Returns whether Slurm enforces {@code associations} or {@code limits}. */
    boolean enforces(String what) {
        return Fields.names(get("AccountingStorageEnforce")).contains(what);
    }

    /** Returns whether the site has a filter, which may change a job's account, QOS or anything else. */
    boolean filtersJobs() {
        return !get("JobSubmitPlugins").isEmpty() || !get("CliFilterPlugins").isEmpty();
    }

    boolean preemptsBy(String plugin) {
        return get("PreemptType").equals("preempt/" + plugin);
    }
}
