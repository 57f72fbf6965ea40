package io.github.jqsub.engine.launch;

import io.github.jqsub.api.JobId;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.engine.spool.ExitRecord;
import io.github.jqsub.engine.spool.Spool;
import io.github.jqsub.site.Placement;
import io.github.jqsub.spi.inprocess.Task;
import io.github.jqsub.transport.ClusterFiles;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** What {@code wrapper.sh} does to the spool, for a back end that runs no script. One serves all tasks of a submission. */
public final class SimulatedWrapper {
    private final Spool spool;
    private final boolean isPushed;
    private final String token;
    private final Needs needs;

    public SimulatedWrapper(Spool spool, boolean isPushed, String token, Needs needs) {
        this.spool = spool;
        this.isPushed = isPushed;
        this.token = token;
        this.needs = needs;
    }

    public Task task(Launch launch) {
        return new Attempt(
                launch.job(),
                launch.request().spec(),
                launch.placed().request().placement(),
                launch.attempt(),
                spool.files);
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

    private static String lastRecord(ClusterFiles files, JobFiles job) {
        String last = "";
        for (int attempt = 1; ; attempt++) {
            Optional<String> text = files.read(job.record(attempt));
            if (text.isEmpty() && attempt > 1) {
                return last;
            }
            last = text.orElse("");
        }
    }

    private final class Attempt implements Task {
        private final JobFiles job;
        private final JobSpec spec;
        private final Placement placement;
        private final int attempt;

        private final ClusterFiles files;

        Attempt(JobFiles job, JobSpec spec, Placement placement, int attempt, ClusterFiles files) {
            this.files = files;
            this.job = job;
            this.spec = spec;
            this.placement = placement;
            this.attempt = attempt;
        }

        @Override
        public Task on(ClusterFiles node) {
            return new Attempt(job, spec, placement, attempt, node);
        }

        @Override
        public JobId id() {
            return job.id();
        }

        @Override
        public JobSpec spec() {
            return spec;
        }

        @Override
        public Placement placement() {
            return placement;
        }

        @Override
        public OptionalInt arrayIndex() {
            return job.arrayIndex();
        }

        @Override
        public int attempt() {
            return attempt;
        }

        @Override
        public String stdout() {
            return job.output(false);
        }

        @Override
        public String stderr() {
            return job.output(true);
        }

        @Override
        public OptionalInt recordStart(String nativeId, String host, Instant time) {

            if (files.sizes(List.of(job.batch().directory() + "/" + token + ".t0"))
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
                files.create(job.record(attempt), ExitRecord.SKIP);
                tell("end");
                return OptionalInt.of(1);
            }
            if (!files.create(job.record(attempt), ExitRecord.startLine(token, nativeId, time, host))) {
                return OptionalInt.of(0);
            }
            tell("start");
            return OptionalInt.empty();
        }

        @Override
        public void recordExit(int exitCode, Instant time) {
            files.append(job.record(attempt), ExitRecord.endLine(exitCode, time));
            tell("end");
        }

        private void tell(String event) {
            if (isPushed) {
                return;
            }

            List<String> following = files.list(spool.journals(job.batch().token()));
            for (String driver : files.list(spool.inboxes())) {
                if (following.contains(driver)) {
                    files.write(spool.inboxes() + "/" + driver + "/" + job.id() + "." + attempt + "." + event, "");
                }
            }
        }
    }
}
