/** The controller's work: its state machine, the idle watch, notifications and the hold on a queue. Not exported. */
package io.github.jqsub.qcdoc.controller;
