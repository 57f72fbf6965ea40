/** The executor {@code jqsub} for Nextflow. Nextflow loads these classes; they are no API. */
@NullMarked
package io.github.jqsub.nextflow;

import org.jspecify.annotations.NullMarked;
