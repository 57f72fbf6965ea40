/** The scheduler inside this process. Not part of the API. */
@NullMarked
package io.github.jqsub.local;

import org.jspecify.annotations.NullMarked;
