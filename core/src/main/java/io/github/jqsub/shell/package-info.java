/** The shell scripts that run on the cluster. Not exported. */
@NullMarked
package io.github.jqsub.shell;

import org.jspecify.annotations.NullMarked;
