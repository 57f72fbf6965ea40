package io.github.jqsub.tests.adapter;

import static io.github.jqsub.api.JobState.HELD;
import static io.github.jqsub.api.JobState.PENDING;
import static io.github.jqsub.api.JobState.RUNNING;

import io.github.jqsub.api.Indices;
import io.github.jqsub.api.JobFilter;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Setting;
import io.github.jqsub.spi.Accepted;
import io.github.jqsub.spi.Action;
import io.github.jqsub.spi.Directives;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Observation;
import io.github.jqsub.spi.Request;
import io.github.jqsub.spi.SchedulerAdapter;
import io.github.jqsub.spi.Submission;
import io.github.jqsub.spi.Traits;
import io.github.jqsub.spi.variables.JobVariables;
import io.github.jqsub.spi.variables.JobVariables.Meaning;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.CommandResult;
import io.github.jqsub.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The adapter of docs/writing-an-adapter.md. It runs serial jobs on Slurm with only the required methods. */
final class TinyAdapter implements SchedulerAdapter {
    @Override
    public String dialect() {
        return "tiny";
    }

    @Override
    public Traits traits() {
        String id = "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}";
        JobVariables variables =
                JobVariables.NONE.with(Meaning.ID, "SLURM_JOB_ID").with(Meaning.HOST_RANGES, "SLURM_JOB_NODELIST");
        return Traits.of(id, "$SLURM_ARRAY_TASK_ID").withVariables(variables);
    }

    @Override
    public void describe(Request request, Directives out) {
        var time = request.resources().wallTime();
        var plain = time.map(ResourceRequest.serial()::withWallTime).orElse(ResourceRequest.serial());
        if (!request.resources().equals(plain)) {
            throw JobRejectedException.unsupported(dialect(), "more than a wall time", request.resources());
        }
        time.ifPresent(limit -> out.add(Setting.WALL_TIME, "--time=0:" + limit.toSeconds()));
        request.placement().queueToName().ifPresent(queue -> out.add(Setting.QUEUE, "--partition=" + queue));
        request.spec().account().ifPresent(account -> out.add(Setting.ACCOUNT, "--account=" + account));
        request.spec().mail().ifPresent(mail -> out.refuse(Setting.MAIL, "mail", mail));
        request.startTime().ifPresent(start -> out.add("--begin=" + start));
        out.add(request.spec().isRerunnable() ? "--requeue" : "--no-requeue");
        out.add(request.spec().inheritsEnvironment() ? "--export=ALL" : "--export=NONE");
    }

    @Override
    public List<String> header(Submission job) {
        List<String> lines = new ArrayList<>(job.directives());
        lines.add("--job-name=" + job.label(100) + (job.held() ? " --hold" : ""));
        int atOnce = job.throttle().orElse(job.size());
        job.indices().ifPresent(all -> lines.add("--array=" + all + "%" + atOnce));
        var parents = Stream.concat(job.afterSuccess().stream(), job.afterEnd().stream());
        parents.map(this::format).reduce((a, b) -> a + ":" + b).ifPresent(ids -> lines.add("-d afterany:" + ids));
        job.tracking().ifPresent(tracking -> lines.add("--comment=" + tracking.token()));
        return lines.stream().map(line -> "#SBATCH " + line).toList();
    }

    @Override
    public Accepted submit(Transport transport, Submission job, String script) {
        Submission.Tracking tracking = job.tracking().orElseThrow();
        String log = traits().logFile(tracking.token(), job.indices().map(all -> "%a"));
        Command sbatch =
                Command.of("sbatch", "--parsable", "-o", tracking.directory().replace("%", "%%") + "/" + log);
        CommandResult result = transport.run(sbatch.withInput(script).hiding(tracking.hiddenVariables()));
        boolean refused = result.exitedWith(1) && result.stderr().matches("(?is).*(invalid|unrecognized).*");
        return Accepted.read(result, line -> parse(line).map(NativeId::job))
                .orElseThrow(() -> result.failure(refused ? JobRejectedException::new : SchedulerException::new));
    }

    @Override
    public List<Observation> list(Transport transport, JobFilter filter) {
        String whose = filter.everyone() ? "--all" : "--user=" + filter.user().orElse(transport.user());
        CommandResult result = transport.run(Command.of("squeue", "-ar", whose, "-o", "%i|%T|%r|%u|%P|%k|%j"));
        if (!result.checkedStdout().startsWith("JOBID|")) {
            throw result.failure(SchedulerException::new);
        }
        var rows = result.stdout().lines().map(line -> line.split("\\|", 7)).filter(field -> field.length == 7);
        return rows.flatMap(field -> parse(field[0]).map(id -> row(id, field)).stream())
                .toList();
    }

    private static Observation row(NativeId id, String[] field) {
        var row = Observation.of(id.job(), field[1]).listedAs(field[6], field[3], field[4]);
        id.task().ifPresent(task -> row.tasks(Indices.of(task)));
        var states = Map.of("RUNNING", RUNNING, "PENDING", field[2].startsWith("JobHeld") ? HELD : PENDING);
        Optional.ofNullable(states.get(field[1])).ifPresent(row::state);
        return row.token(field[5].equals("(null)") ? "" : field[5]).build();
    }

    @Override
    public Map<NativeId, String> control(Transport transport, Action action, List<NativeId> ids) {
        Command command = switch (action) {
            case CANCEL -> Command.of("scancel");
            case HOLD -> Command.of("scontrol", "uhold");
            case RELEASE -> Command.of("scontrol", "release");
        };
        List<String> names = ids.stream().map(this::format).toList();
        CommandResult result = transport.run(command.withArguments(names));
        if (!result.succeeded() && !result.words().matches("(.*(No error|already finished|Invalid job id).*\\n?)+")) {
            throw result.failure(SchedulerException::new);
        }
        return Map.of();
    }
}
