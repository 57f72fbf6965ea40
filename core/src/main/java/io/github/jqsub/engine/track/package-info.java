/** From records and the scheduler's answers to events, and from the caller's wishes to commands. */
@NullMarked
package io.github.jqsub.engine.track;

import org.jspecify.annotations.NullMarked;
