package io.github.jqsub.local;

import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** The variables of the local scheduler and of the adapters that are present. It is public for {@link ServiceLoader}. */
public final class InstalledVariables implements JobVariables.Catalog {
    /** For {@link ServiceLoader}. */
    public InstalledVariables() {}

    @Override
    public List<JobVariables> all() {
        return Stream.concat(
                        Stream.of(LocalAdapter.TRAITS),
                        ServiceLoader.load(SchedulerAdapter.class, getClass().getClassLoader()).stream()
                                .map(adapter -> adapter.get().traits()))
                .map(Traits::variables)
                .toList();
    }
}
