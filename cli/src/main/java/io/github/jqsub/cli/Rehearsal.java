package io.github.jqsub.cli;

import com.google.common.base.Splitter;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs the common commands on a job of the local scheduler, so that Java loads the classes which they need. The launcher starts this once, and
 * has Java keep those classes in an archive.
 */
public final class Rehearsal {
    private Rehearsal() {}

    /** Takes an empty directory to work in, and exits with 0 if all commands have succeeded. */
    public static void main(String[] args) {
        Screen screen = new Screen(OutputStream.nullOutputStream(), System.err, false);
        for (String line :
                List.of("submit --key first --time 1m --wait -- true", "status", "why first", "log first", "resume")) {
            List<String> words = new ArrayList<>(Splitter.on(' ').splitToList(line));
            words.addAll(1, List.of("--on", "local", "--dir", args[0]));
            int code = Main.run(screen, words.toArray(String[]::new));
            if (code != Main.OK) {
                System.exit(code);
            }
        }
        System.exit(Main.OK);
    }
}
