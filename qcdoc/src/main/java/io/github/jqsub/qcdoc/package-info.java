/**
 * Recovery from hangs and hardware faults. {@link io.github.jqsub.qcdoc.Protection} wraps a job for today's clusters,
 * {@link io.github.jqsub.qcdoc.Qbatch} runs one on a QCDOC partition, and both drive a {@link
 * io.github.jqsub.qcdoc.RecoveryController}.
 */
package io.github.jqsub.qcdoc;
