/** What the machines are driven with: processes, QCDOC's shell, and the readers of a Linux node's counters. Not exported. */
package io.github.jqsub.qcdoc.machine;
