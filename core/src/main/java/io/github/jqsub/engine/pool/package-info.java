/** Tasks that run inside worker jobs. */
@NullMarked
package io.github.jqsub.engine.pool;

import org.jspecify.annotations.NullMarked;
