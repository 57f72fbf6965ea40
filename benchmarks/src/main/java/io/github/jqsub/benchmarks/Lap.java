package io.github.jqsub.benchmarks;

import com.google.common.base.Splitter;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One measure of one run: its time, and the scheduler commands that began in it. */
record Lap(double seconds, int commands) {
    /** The line that a counted command adds. */
    static final String COMMAND = "command";

    /** Reads the lines that {@link Laps} describes, and returns each measure by its name. */
    static Map<String, Lap> parse(List<String> lines) {
        Map<String, Lap> laps = new HashMap<>();
        BigDecimal start = null;
        int commands = 0;
        for (String line : lines) {
            if (line.equals(COMMAND)) {
                commands++;
                continue;
            }
            List<String> words = Splitter.on(' ').splitToList(line);
            BigDecimal time = new BigDecimal(words.get(1));
            if (words.get(0).equals("start")) {
                start = time;
                commands = 0;
            } else if (start == null) {
                throw new IllegalArgumentException("\"" + line + "\" comes before any start");
            } else {
                laps.put(words.get(0), new Lap(time.subtract(start).doubleValue(), commands));
            }
        }
        return laps;
    }
}
