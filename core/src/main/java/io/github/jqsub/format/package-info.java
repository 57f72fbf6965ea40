/** Notations that the core and jqsub's own adapters share. Not part of the API. */
@NullMarked
package io.github.jqsub.format;

import org.jspecify.annotations.NullMarked;
