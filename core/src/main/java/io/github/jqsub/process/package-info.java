/** Finds and ends the processes of this machine. Not part of the API. */
@NullMarked
package io.github.jqsub.process;

import org.jspecify.annotations.NullMarked;
