/** From an immutable snapshot of a job to the shell text and files that run it. */
@NullMarked
package io.github.jqsub.engine.launch;

import org.jspecify.annotations.NullMarked;
