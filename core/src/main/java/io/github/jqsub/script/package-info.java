/** Reads and translates job scripts, and reads raw options, with the dialects that are present. */
@NullMarked
package io.github.jqsub.script;

import org.jspecify.annotations.NullMarked;
