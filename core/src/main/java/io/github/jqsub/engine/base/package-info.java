/** What all parts of the engine use: its settings, its locks, and ways to wait and to try again. */
@NullMarked
package io.github.jqsub.engine.base;

import org.jspecify.annotations.NullMarked;
