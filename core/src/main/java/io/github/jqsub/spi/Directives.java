package io.github.jqsub.spi;

import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.site.Placement;
import io.github.jqsub.site.Setting;
import java.util.ArrayList;
import java.util.List;

/** Collects a job's directives, each without its prefix, and leaves out the kinds that the site forbids or spells itself. */
public final class Directives {
    private final String dialect;
    private final Placement placement;
    private final List<String> lines = new ArrayList<>();
    private final List<String> notes = new ArrayList<>(0);

    /** Starts an empty list for a job. */
    public Directives(String dialect, Placement placement) {
        this.dialect = dialect;
        this.placement = placement;
    }

    /** Adds a directive that no site changes. */
    public void add(String directive) {
        lines.add(directive);
    }

    /** Adds a directive of a kind, unless the site omits that kind. */
    public void add(Setting setting, String directive) {
        if (!placement.omits(setting)) {
            lines.add(directive);
        }
    }

    /**
     * Refuses a setting that the dialect cannot express, unless the site takes care of its kind.
     *
     * @throws JobRejectedException naming the setting and its value
     */
    public void refuse(Setting setting, String name, Object value) {
        if (!placement.omits(setting)) {
            throw JobRejectedException.unsupported(dialect, name, value);
        }
    }

    /** Adds a sentence to the plan, such as what was rounded. */
    public void note(String note) {
        notes.add(note);
    }

    /** Returns the directives so far. */
    public List<String> lines() {
        return ImmutableList.copyOf(lines);
    }

    /** Returns the notes so far. */
    public List<String> notes() {
        return ImmutableList.copyOf(notes);
    }
}
