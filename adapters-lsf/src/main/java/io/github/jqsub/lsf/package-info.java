/** The adapter for IBM Spectrum LSF and volclava. */
@NullMarked
package io.github.jqsub.lsf;

import org.jspecify.annotations.NullMarked;
