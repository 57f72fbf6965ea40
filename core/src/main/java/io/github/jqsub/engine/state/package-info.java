/** What is known of each job, and every change of that. Nothing here reads a file or runs a command. */
@NullMarked
package io.github.jqsub.engine.state;

import org.jspecify.annotations.NullMarked;
