/** Brings a graph of keyed jobs up to date. */
@NullMarked
package io.github.jqsub.engine.rerun;

import org.jspecify.annotations.NullMarked;
