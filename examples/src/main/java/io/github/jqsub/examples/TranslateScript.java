package io.github.jqsub.examples;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.SchedulerException;
import java.nio.file.Path;

/** Prints what a job script asks for or, given a dialect or a built-in site, the script rewritten for it. */
public final class TranslateScript {
    private TranslateScript() {}

    /** Takes a script and, optionally, a target. The new script goes to standard output and the notes to standard error. */
    public static void main(String[] args) {
        if (args.length < 1 || args.length > 2) {
            System.err.println("usage: TranslateScript SCRIPT [slurm|sge|pbspro|torque|lsf|loadleveler|SITE]");
            System.exit(2);
        }
        try {
            if (args.length == 1) {
                System.out.println(JobScripts.read(Path.of(args[0])));
            } else {
                translate(Path.of(args[0]), args[1]);
            }
        } catch (SchedulerException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    private static void translate(Path file, String target) {
        JobScript script = JobScripts.read(file);
        JobScript translated = JobScripts.translate(script, target);
        System.out.print(translated.text());
        translated.notes().forEach(System.err::println);
    }
}
