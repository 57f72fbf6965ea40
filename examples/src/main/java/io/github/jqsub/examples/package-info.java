/** Programs that show jqsub at work. */
@NullMarked
package io.github.jqsub.examples;

import org.jspecify.annotations.NullMarked;
