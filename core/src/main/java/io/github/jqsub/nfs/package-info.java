/** Reads files past a network file system's cache. Not part of the API. */
@NullMarked
package io.github.jqsub.nfs;

import org.jspecify.annotations.NullMarked;
