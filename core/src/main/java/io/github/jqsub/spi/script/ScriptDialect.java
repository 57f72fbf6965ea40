package io.github.jqsub.spi.script;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.Mail;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads and writes one dialect's job scripts. Declare it as a service. It has no state. */
public interface ScriptDialect {
    /** Returns the dialect's adapter, which writes resources, queue, account and mail. */
    SchedulerAdapter adapter();

    /** Returns the site that a translation assumes if it is given only the dialect. It is named after the dialect. */
    default Site typicalSite() {
        return Site.of(adapter().dialect(), adapter().dialect());
    }

    /** Returns how directives are marked, and where they end. */
    Syntax syntax();

    /** Returns the syntax for one text. A dialect whose files are no scripts, and whose directives have no prefix, knows them here. */
    default Syntax syntaxOf(String text) {
        return syntax();
    }

    /** Returns how much a script speaks for this dialect, to decide between those that mark directives alike. */
    default int evidence(List<Line> directives, String text) {
        return 0;
    }

    /**
     * Tells the draft what the directives say. Each is given without its prefix.
     *
     * @throws MalformedScriptException for a directive that the submit command would refuse
     */
    void read(List<Line> directives, Draft draft);

    /** Returns the variables that the scheduler gives a job, by name. Of two that mean the same, the first is written. */
    Map<String, Meaning> variables();

    /** Returns whether a job with these directives gets one of the {@link #variables}. */
    default boolean sets(String variable, List<String> directives) {
        return true;
    }

    /** Returns the directive for mail about these events to whoever submits the job, if there is one. */
    default Optional<String> mailToSubmitter(Set<Mail.Event> events) {
        return Optional.empty();
    }

    /** Returns whether the scheduler can run an array with just these indices. */
    boolean takes(Indices indices);

    /** Returns all directives of a script that stands alone, each without its prefix. */
    List<String> write(ScriptHeader header);

    /**
     * Returns whether an array is one job with a range, as written. Its tasks then all have the array's id, and their variable for the
     * last index holds the end of the range, also where the step passes over it.
     */
    default boolean arrayIsOneRange() {
        return false;
    }
}
