/** What a back end needs that runs inside the driver's process. No adapter of a real scheduler uses it. */
@NullMarked
package io.github.jqsub.spi.inprocess;

import org.jspecify.annotations.NullMarked;
