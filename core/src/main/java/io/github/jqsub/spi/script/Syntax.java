package io.github.jqsub.spi.script;

import java.util.Set;
import java.util.regex.Pattern;

/**
 * How a dialect's scripts look.
 *
 * @param prefix what is written before a directive
 * @param marker matches the start of a line that the submit command takes as a directive
 * @param wholeFile whether directives also count after the first command
 * @param continues whether a backslash at the end of a directive joins the next line to it
 * @param ownVariables matches the names of the scheduler's variables, those without a {@link Meaning} included
 * @param launcher the command that starts ranks on this scheduler only; empty text if there is none
 * @param commands the scheduler's commands
 */
public record Syntax(
        String prefix,
        Pattern marker,
        boolean wholeFile,
        boolean continues,
        Pattern ownVariables,
        String launcher,
        Set<String> commands) {}
