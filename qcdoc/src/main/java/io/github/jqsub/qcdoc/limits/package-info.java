/** What limits are judged on: the text of counts and limits, and the growth of counters over a run. Not exported. */
package io.github.jqsub.qcdoc.limits;
