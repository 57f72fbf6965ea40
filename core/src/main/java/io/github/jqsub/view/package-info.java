/** Views of a group of jobs: progress while it runs, and a summary and a timeline of what has ended. */
@NullMarked
package io.github.jqsub.view;

import org.jspecify.annotations.NullMarked;
