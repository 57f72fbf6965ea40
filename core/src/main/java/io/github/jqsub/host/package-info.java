/** How the program around jqsub logs, and how it is packaged. Not part of the API. */
@NullMarked
package io.github.jqsub.host;

import org.jspecify.annotations.NullMarked;
