package io.github.jqsub.nextflow;

import nextflow.plugin.BasePlugin;
import org.pf4j.PluginWrapper;

/** The class that the plugin's manifest names. */
public final class JqsubPlugin extends BasePlugin {
    /** Nextflow calls this. */
    public JqsubPlugin(PluginWrapper wrapper) {
        super(wrapper);
    }
}
