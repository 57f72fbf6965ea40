/** The command {@code jqsub}. Each of its commands is a class, and {@link io.github.jqsub.cli.Main} starts them. */
@NullMarked
package io.github.jqsub.cli;

import org.jspecify.annotations.NullMarked;
