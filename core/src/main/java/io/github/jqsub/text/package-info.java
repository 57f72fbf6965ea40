/** Reads the text files that users hand to jqsub. Not exported. */
@NullMarked
package io.github.jqsub.text;

import org.jspecify.annotations.NullMarked;
