/** The engine's tests on the simulated cluster. They share the fake's package, since they also disturb its clock and files. */
package io.github.jqsub.testkit;
