/** From a spec and a site to a queue and directives. */
@NullMarked
package io.github.jqsub.engine.plan;

import org.jspecify.annotations.NullMarked;
