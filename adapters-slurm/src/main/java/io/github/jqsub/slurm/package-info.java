/** The Slurm adapter. Start at {@link io.github.jqsub.slurm.Slurm}. */
package io.github.jqsub.slurm;
