package io.github.jqsub.local;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.host.Log;
import io.github.jqsub.host.Packaging;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The variables of the local scheduler and of the adapters that are present. It is public for {@link ServiceLoader}. */
public final class InstalledVariables implements JobVariables.Catalog {
    /** For {@link ServiceLoader}. */
    public InstalledVariables() {}

    @Override
    public List<JobVariables> all() {
        List<SchedulerAdapter> adapters = ImmutableList.copyOf(
                ServiceLoader.load(SchedulerAdapter.class, getClass().getClassLoader()));
        String unmerged = Packaging.unmerged(
                adapters.stream().map(SchedulerAdapter::dialect).collect(Collectors.toSet()));
        if (!unmerged.isEmpty()) {
            Log.warn(InstalledVariables.class, "Some schedulers' jobs cannot be recognised from inside{}", unmerged);
        }
        return Stream.concat(Stream.of(LocalAdapter.TRAITS), adapters.stream().map(SchedulerAdapter::traits))
                .map(Traits::variables)
                .toList();
    }
}
