/** What a scheduler's adapter implements, and what the engine hands it. */
package io.github.jqsub.spi;
