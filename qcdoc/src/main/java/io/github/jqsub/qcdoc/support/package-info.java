/** Settings, files and waiting, as all parts of this module need them. Not exported. */
package io.github.jqsub.qcdoc.support;
