package io.github.jqsub.slurm;

import com.google.common.base.Ascii;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.transport.Transport;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Tells a limit on submitted jobs that is full for now from one of 0. Slurm refuses in the same words for both. */
final class SubmitLimits {
    /** One of Slurm's words for a refusal, with the records and the counter that stand behind it. */
    private record Kind(String word, String records, String counter) {}

    private static final List<Kind> KINDS = List.of(
            new Kind("AssocMaxSubmitJobLimit", "users,assoc", "Account=\\S+ UserName=USER\\(.* MaxSubmitJobs"),
            new Kind("AssocGrpSubmitJobsLimit", "assoc", " GrpSubmitJobs"),
            new Kind("QOSMaxSubmitJobPerUserLimit", "qos", " USER\\(\\d+\\)=\\{[^}]*MaxSubmitJobsPU"),
            new Kind("MaxSubmitJobsPerAccount", "qos", " MaxSubmitJobsPA"),
            new Kind("QOSGrpSubmitJobsLimit", "qos", " GrpSubmitJobs"));

    private static final Pattern DEFAULT_ACCOUNT = Pattern.compile(" DefAccount=(\\S+)");

    private SubmitLimits() {}

    /**
     * Returns whether the user has a limit of 0 of the kind that a refusal names, and room for the submission under each
     * other limit of that kind. The others count too, since a filter may have changed the job's account or QOS.
     */
    static boolean onlyZeroExplains(Transport transport, String refusal, Submission submission) {
        return KINDS.stream()
                .filter(kind -> refusal.contains(kind.word))
                .anyMatch(kind -> onlyZeroIsPassed(transport, kind, submission));
    }

    private static boolean onlyZeroIsPassed(Transport transport, Kind kind, Submission submission) {
        String user = transport.user();
        Map<String, String> options = Options.read(submission.directives());
        String records = transport
                .run(Commands.on(options.getOrDefault("clusters", ""), "scontrol")
                        .withArguments("--oneliner", "show", "assoc_mgr", "users=" + user, "flags=" + kind.records))
                .stdout();
        // A counter reads "limit(used)".
        List<MatchResult> passed = Pattern.compile(
                        kind.counter.replace("USER", Pattern.quote(user)) + "=(\\d{1,10})\\((\\d{1,10})\\)")
                .matcher(records)
                .results()
                .filter(counter ->
                        Long.parseLong(counter.group(2)) + submission.size() > Long.parseLong(counter.group(1)))
                .toList();
        String account = Optional.ofNullable(
                        options.getOrDefault("account", transport.environment().get("SBATCH_ACCOUNT")))
                .or(() -> DEFAULT_ACCOUNT.matcher(records).results().findFirst().map(match -> match.group(1)))
                .map(Ascii::toLowerCase)
                .orElse("");
        return passed.stream().allMatch(counter -> counter.group(1).equals("0"))
                && passed.stream()
                        .map(MatchResult::group)
                        .anyMatch(text -> !text.startsWith("Account=") || text.startsWith("Account=" + account + " "));
    }
}
