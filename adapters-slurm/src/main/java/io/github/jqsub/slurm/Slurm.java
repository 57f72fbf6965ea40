package io.github.jqsub.slurm;

import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;

/** The way into this module, for a program that names its scheduler in code. The address is {@code slurm}. */
public final class Slurm {
    static final String DIALECT = "slurm";

    private Slurm() {}

    /** Returns the adapter, for {@code Schedulers.builder}. */
    public static SchedulerAdapter adapter() {
        return new SlurmAdapter();
    }

    /** Returns the built-in site {@code vsc3}: whole nodes of 16 CPUs, in three partitions by memory. */
    public static Site vsc3() {
        return Vsc3.SITE;
    }
}
