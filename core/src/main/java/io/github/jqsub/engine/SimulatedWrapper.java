package io.github.jqsub.engine;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.spi.Task;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** What {@code wrapper.sh} does to the spool, for a back end that runs no script. One serves all tasks of a submission. */
final class SimulatedWrapper {
    private final Engine engine;
    private final String token;
    private final Needs needs;

    SimulatedWrapper(Engine engine, String token, Needs needs) {
        this.engine = engine;
        this.token = token;
        this.needs = needs;
    }

    Task task(Launch launch) {
        return new Attempt(launch.run(), launch.request().spec(), launch.attempt(), engine.spool.files);
    }

    /** Returns whether all parents succeeded; empty if a record does not say. */
    private Optional<Boolean> parentsSucceeded(ClusterFiles files) {
        for (int met = needs.met; met < needs.parents.size(); needs.met = ++met) {
            Optional<Boolean> succeeded = ExitRecord.showsSuccess(lastRecord(files, needs.parents.get(met)));
            if (!succeeded.orElse(false)) {
                return succeeded;
            }
        }
        return Optional.of(true);
    }

    private static String lastRecord(ClusterFiles files, Run run) {
        String last = "";
        for (int attempt = 1; ; attempt++) {
            Optional<String> text = files.read(run.recordFile(attempt));
            if (text.isEmpty() && attempt > 1) {
                return last;
            }
            last = text.orElse("");
        }
    }

    private final class Attempt implements Task {
        private final Run run;
        private final JobSpec spec;
        private final int attempt;

        private final ClusterFiles files;

        Attempt(Run run, JobSpec spec, int attempt, ClusterFiles files) {
            this.files = files;
            this.run = run;
            this.spec = spec;
            this.attempt = attempt;
        }

        @Override
        public Task on(ClusterFiles node) {
            return new Attempt(run, spec, attempt, node);
        }

        @Override
        public JobId id() {
            return run.id();
        }

        @Override
        public JobSpec spec() {
            return spec;
        }

        @Override
        public OptionalInt arrayIndex() {
            return run.arrayIndex();
        }

        @Override
        public int attempt() {
            return attempt;
        }

        @Override
        public String stdout() {
            return run.outputFile(false);
        }

        @Override
        public String stderr() {
            return run.outputFile(true);
        }

        @Override
        public OptionalInt recordStart(String nativeId, String host, Instant time) {

            if (files.sizes(List.of(run.batch().directory + "/" + token + ".t0"))
                            .get(0)
                    < 0) {
                return OptionalInt.of(Wrapper.SPOOL_UNSEEN);
            }
            Optional<Boolean> mayRun = parentsSucceeded(files);
            if (mayRun.isEmpty()) {
                tell("ask");
                return OptionalInt.of(Wrapper.PARENTS_UNKNOWN);
            }
            if (!mayRun.get()) {
                files.create(run.recordFile(attempt), ExitRecord.SKIP);
                tell("end");
                return OptionalInt.of(1);
            }
            if (!files.create(run.recordFile(attempt), ExitRecord.startLine(token, nativeId, time, host))) {
                return OptionalInt.of(0);
            }
            tell("start");
            return OptionalInt.empty();
        }

        @Override
        public void recordExit(int exitCode, Instant time) {
            files.append(run.recordFile(attempt), ExitRecord.endLine(exitCode, time));
            tell("end");
        }

        private void tell(String event) {
            if (engine.tracker.isPushed) {
                return;
            }
            Spool spool = engine.spool;
            List<String> following = files.list(spool.journals(run.batch().token));
            for (String driver : files.list(spool.inboxes())) {
                if (following.contains(driver)) {
                    files.write(spool.inboxes() + "/" + driver + "/" + run.id() + "." + attempt + "." + event, "");
                }
            }
        }
    }
}
