package io.github.jqsub;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.MalformedScriptException;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.script.Scripts;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.script.ScriptDialect;
import io.github.jqsub.text.TextFile;
import java.nio.file.Path;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;

/**
 * Reads the job scripts that people already have, and translates them. It knows the dialects whose modules are
 * present. A script is UTF-8 text of at most 4 MiB; CRLF and a byte-order mark do no harm.
 */
public final class JobScripts {
    private static final Supplier<Scripts> SCRIPTS = Suppliers.memoize(() -> new Scripts(
            ImmutableList.copyOf(ServiceLoader.load(ScriptDialect.class, JobScripts.class.getClassLoader()))));

    private JobScripts() {}

    /**
     * Reads a script in the dialect that most of its directives have.
     *
     * @throws MalformedScriptException naming the file and the line of a directive that is wrong
     * @throws SchedulerException if the file cannot be read, is too large or has no directive
     */
    public static JobScript read(Path file) {
        return SCRIPTS.get().read(file.toString(), TextFile.read(file, Scripts.MAX_BYTES), Optional.empty());
    }

    /** As {@link #read(Path)}, in a given dialect, such as {@code torque}. The script then needs no directive. */
    public static JobScript read(Path file, String dialect) {
        return SCRIPTS.get().read(file.toString(), TextFile.read(file, Scripts.MAX_BYTES), Optional.of(dialect));
    }

    /** As {@link #read(Path)}, for a script's text. */
    public static JobScript parse(String text) {
        TextFile.checkSize("script", text.length(), Scripts.MAX_BYTES);
        return SCRIPTS.get().read("script", TextFile.clean(text), Optional.empty());
    }

    /**
     * Returns the script rewritten for a dialect, such as {@code sge}, or a built-in site, such as {@code hydra}. Its
     * {@link JobScript#text} is for that scheduler's own submit command, and needs no jqsub. Its notes list, by the
     * lines of the original, whatever has no counterpart.
     *
     * @throws JobRejectedException if the target cannot run a job of this size or shape
     */
    public static JobScript translate(JobScript script, String target) {
        return translate(script, SCRIPTS.get().target(target));
    }

    /** As {@link #translate(JobScript, String)}, for a site of the caller's own, whose rules pick the queue. */
    public static JobScript translate(JobScript script, Site site) {
        return SCRIPTS.get().translate(script, site);
    }
}
