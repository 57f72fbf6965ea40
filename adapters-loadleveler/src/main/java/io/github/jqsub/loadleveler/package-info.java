/** The LoadLeveler adapter, and the typed options of Blue Gene jobs. */
package io.github.jqsub.loadleveler;
