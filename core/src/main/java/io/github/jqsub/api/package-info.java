/** What a program uses to describe jobs, follow them and read their results. No method throws a checked exception. */
package io.github.jqsub.api;
