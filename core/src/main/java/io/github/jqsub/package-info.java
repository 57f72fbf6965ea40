/** The ways into jqsub. */
@NullMarked
package io.github.jqsub;

import org.jspecify.annotations.NullMarked;
