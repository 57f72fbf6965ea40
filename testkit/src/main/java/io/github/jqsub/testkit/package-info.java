/** For testing programs that use jqsub, and adapters for it. */
@NullMarked
package io.github.jqsub.testkit;

import org.jspecify.annotations.NullMarked;
