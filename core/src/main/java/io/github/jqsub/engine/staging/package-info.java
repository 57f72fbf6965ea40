/** Copies files between the driver's machine and the cluster: by name, by pattern, and as jobs declare them. */
@NullMarked
package io.github.jqsub.engine.staging;

import org.jspecify.annotations.NullMarked;
