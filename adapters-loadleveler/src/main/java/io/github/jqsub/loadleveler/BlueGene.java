package io.github.jqsub.loadleveler;

import static com.google.common.base.Preconditions.checkArgument;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.NativeOption;
import java.nio.file.Path;

/**
 * Options of a job on a Blue Gene/L, for {@link JobSpec#withOptions}. Any one of them makes the job a Blue Gene job:
 * it gets a partition, and {@code mpirun} starts its command there. Other schedulers refuse them. A bad value throws
 * {@link IllegalArgumentException}; options that contradict each other or the request are refused when the job is
 * planned or submitted.
 */
public final class BlueGene {
    static final String SIZE = "bg_size";
    static final String SHAPE = "bg_shape";
    static final String ROTATE = "bg_rotate";
    static final String CONNECTION = "bg_connection";
    static final String MODE = "mode";
    static final String MAP_FILE = "mapfile";

    /** How the nodes of a partition are wired. */
    public enum Connection {
        /** No links between opposite faces. */
        MESH,
        /** Opposite faces linked. Needs whole midplanes of 512 nodes. */
        TORUS,
        /** A torus if one is free, and otherwise a mesh. */
        PREFER_TORUS
    }

    /** How a node's two processors are used. */
    public enum Mode {
        /** Coprocessor mode: one task on each node. */
        CO,
        /** Virtual node mode: two tasks on each node, with half of its memory each. */
        VN
    }

    private BlueGene() {}

    /**
     * Asks for this many compute nodes, which is rounded up to 32, 128 or a multiple of 512. Unless the request counts
     * tasks or nodes, the program runs on as many nodes as are given here. Excludes {@link #shape}.
     */
    public static NativeOption size(int nodes) {
        checkArgument(nodes > 0, "Blue Gene size must be positive, got %s nodes", nodes);
        return option(SIZE, nodes);
    }

    /** Asks for a partition of this shape, in midplanes of 512 nodes. Excludes {@link #size}. */
    public static NativeOption shape(int x, int y, int z) {
        checkArgument(x > 0 && y > 0 && z > 0, "Blue Gene shape must be positive, got %sx%sx%s", x, y, z);
        return option(SHAPE, x + "x" + y + "x" + z);
    }

    /** Says whether the scheduler may turn the {@link #shape} to fit. It may unless the job has a map file. */
    public static NativeOption rotate(boolean allowed) {
        return option(ROTATE, allowed ? "TRUE" : "FALSE");
    }

    /** Asks for this wiring. Without it, the site's advice applies, or else the scheduler's mesh. */
    public static NativeOption connection(Connection wiring) {
        return option(CONNECTION, wiring);
    }

    /** Sets the mode. Without it, a request for two tasks per node means {@code VN}, and any other {@code CO}. */
    public static NativeOption mode(Mode mode) {
        return option(MODE, mode);
    }

    /** Places the ranks by a file with a line {@code x y z t} for each. Needs a {@link #shape}, and keeps it from turning. */
    public static NativeOption mapFile(Path file) {
        return option(MAP_FILE, file);
    }

    private static NativeOption option(String name, Object value) {
        return new NativeOption(LoadLeveler.DIALECT, name, value.toString());
    }
}
