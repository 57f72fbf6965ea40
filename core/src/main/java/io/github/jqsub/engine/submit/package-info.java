/** From specs to submissions that the scheduler has accepted. */
@NullMarked
package io.github.jqsub.engine.submit;

import org.jspecify.annotations.NullMarked;
