/**
 * What an executor's jobs run. Not part of the API. Every job pays for the classes that it loads, so this package uses
 * no library, and little of the JDK.
 */
@NullMarked
package io.github.jqsub.call;

import org.jspecify.annotations.NullMarked;
