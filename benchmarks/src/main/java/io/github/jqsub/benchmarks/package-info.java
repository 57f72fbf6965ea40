/** The programs behind docs/performance.md. {@code scripts/benchmark} starts them. */
@NullMarked
package io.github.jqsub.benchmarks;

import org.jspecify.annotations.NullMarked;
