/** The spool: where its files are, how they are written and read, and which job has each key. */
@NullMarked
package io.github.jqsub.engine.spool;

import org.jspecify.annotations.NullMarked;
