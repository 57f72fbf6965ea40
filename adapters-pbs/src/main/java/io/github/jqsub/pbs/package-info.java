/** The two PBS dialects, {@link io.github.jqsub.pbs.PbsPro} and {@link io.github.jqsub.pbs.Torque}. */
@NullMarked
package io.github.jqsub.pbs;

import org.jspecify.annotations.NullMarked;
