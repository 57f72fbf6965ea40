/** How commands and files reach the machine that the scheduler is on. */
package io.github.jqsub.transport;
