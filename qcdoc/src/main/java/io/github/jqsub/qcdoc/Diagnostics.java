package io.github.jqsub.qcdoc;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Where the output of commands goes at one stage of a job.
 *
 * @param directory the job's own directory, which is made when first needed
 * @param job the job
 * @param powerCycles how many power cycles came before
 * @param bootAttempt the attempt to boot in this cycle, 1 or 2; 0 before the first
 */
public record Diagnostics(Path directory, JobIdentity job, int powerCycles, int bootAttempt) {
    /**
     * Returns the file for a command's output, made empty.
     *
     * @throws UncheckedIOException if it cannot be written, which is no fault of the machine's
     */
    public Path newFile(String command) {
        Path file = directory.resolve(new DiagnosticFile(command, job, powerCycles, bootAttempt).toString());
        try {
            Files.createDirectories(directory);
            new FileOutputStream(file.toFile()).close();
            return file.toAbsolutePath();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write diagnostics to " + directory + ": " + e, e);
        }
    }
}
