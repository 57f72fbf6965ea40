/** What a dialect implements, and is handed, to read and write the job scripts of its scheduler. */
@NullMarked
package io.github.jqsub.spi.script;

import org.jspecify.annotations.NullMarked;
