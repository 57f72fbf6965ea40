package io.github.jqsub.benchmarks;

import com.google.common.base.Splitter;
import io.github.jqsub.transport.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;

/** Counts a program's scheduler commands, by scripts of the same names ahead on its {@code PATH}. */
final class CommandCounter {
    private static final List<String> COMMANDS = List.of(
            "sbatch",
            "squeue",
            "scancel",
            "scontrol",
            "sinfo",
            "sacct",
            "sacctmgr",
            "srun",
            "qsub",
            "qstat",
            "qdel",
            "qacct",
            "qconf",
            "qhost",
            "qhold",
            "qrls");

    private CommandCounter() {}

    /** Makes each command of the program add a line to a file. Those that its jobs run are left out. */
    static void install(ProcessBuilder program, Path file) throws IOException {
        String path = program.environment().getOrDefault("PATH", "/usr/bin:/bin");
        Path bin = Files.createDirectory(file.resolveSibling("bin"));
        for (String command : COMMANDS) {
            Optional<Path> real = Splitter.on(':')
                    .splitToStream(path)
                    .map(folder -> Path.of(folder, command))
                    .filter(Files::isExecutable)
                    .findFirst();
            if (real.isPresent()) {
                Files.writeString(
                        bin.resolve(command),
                        "#!/bin/sh\n[ \"$SLURM_JOB_ID$JOB_ID\" ] || echo " + Lap.COMMAND + " >>"
                                + Shell.quote(file.toString()) + "\nexec "
                                + Shell.quote(real.get().toString()) + " \"$@\"\n");
                Files.setPosixFilePermissions(bin.resolve(command), PosixFilePermissions.fromString("rwxr-xr-x"));
            }
        }
        program.environment().put("PATH", bin + ":" + path);
    }
}
