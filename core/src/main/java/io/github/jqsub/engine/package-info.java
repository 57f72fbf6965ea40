/** Packs, submits and follows jobs for every dialect. Not part of the API. */
@NullMarked
package io.github.jqsub.engine;

import org.jspecify.annotations.NullMarked;
