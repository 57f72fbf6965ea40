/** Grid Engine and its descendants. Start at {@link io.github.jqsub.sge.GridEngine}. */
@NullMarked
package io.github.jqsub.sge;

import org.jspecify.annotations.NullMarked;
