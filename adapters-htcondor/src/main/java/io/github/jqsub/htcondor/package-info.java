/** The HTCondor adapter. Programs reach it by the address {@code htcondor}. */
package io.github.jqsub.htcondor;
