/** The files that jobs declare as their inputs and outputs: whether they exist, and what they hold. */
@NullMarked
package io.github.jqsub.engine.files;

import org.jspecify.annotations.NullMarked;
