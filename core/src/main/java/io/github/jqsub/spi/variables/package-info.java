/** How an adapter tells jqsub what its scheduler's environment variables mean. */
@NullMarked
package io.github.jqsub.spi.variables;

import org.jspecify.annotations.NullMarked;
