package io.github.jqsub.slurm;

import io.github.jqsub.transport.Transport;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Tells a limit on submitted jobs that is full for now from one of 0. Slurm refuses in the same words for both. */
final class SubmitLimits {
    /** One of Slurm's words for a refusal, with the records and the counter that stand behind it. */
    private record Kind(String word, String records, String counter) {}

    private static final List<Kind> KINDS = List.of(
            new Kind("AssocMaxSubmitJobLimit", "assoc", "UserName=USER\\(.* MaxSubmitJobs"),
            new Kind("AssocGrpSubmitJobsLimit", "assoc", " GrpSubmitJobs"),
            new Kind("QOSMaxSubmitJobPerUserLimit", "qos", " USER\\(\\d+\\)=\\{[^}]*MaxSubmitJobsPU"),
            new Kind("MaxSubmitJobsPerAccount", "qos", " MaxSubmitJobsPA"),
            new Kind("QOSGrpSubmitJobsLimit", "qos", " GrpSubmitJobs"));

    private SubmitLimits() {}

    /**
     * Returns whether the user has a limit of 0 of the kind that a refusal names, and room for {@code size} jobs under
     * each other limit of that kind. That needs no knowledge of the job's account or QOS, which a filter may have changed.
     */
    static boolean onlyZeroExplains(Transport transport, String refusal, int size) {
        return KINDS.stream()
                .filter(kind -> refusal.contains(kind.word))
                .anyMatch(kind -> onlyZeroIsPassed(transport, kind, size));
    }

    private static boolean onlyZeroIsPassed(Transport transport, Kind kind, int size) {
        String user = transport.user();
        String records = transport
                .run(Commands.of(
                        "scontrol", "--oneliner", "show", "assoc_mgr", "users=" + user, "flags=" + kind.records))
                .stdout();
        // A counter reads "limit(used)".
        List<MatchResult> passed = Pattern.compile(
                        kind.counter.replace("USER", Pattern.quote(user)) + "=(\\d{1,10})\\((\\d{1,10})\\)")
                .matcher(records)
                .results()
                .filter(counter -> Long.parseLong(counter.group(2)) + size > Long.parseLong(counter.group(1)))
                .toList();
        return !passed.isEmpty()
                && passed.stream().allMatch(counter -> counter.group(1).equals("0"));
    }
}
