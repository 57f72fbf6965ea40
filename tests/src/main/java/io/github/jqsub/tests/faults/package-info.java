/** A campaign under injected faults, on the testbed. */
@NullMarked
package io.github.jqsub.tests.faults;

import org.jspecify.annotations.NullMarked;
