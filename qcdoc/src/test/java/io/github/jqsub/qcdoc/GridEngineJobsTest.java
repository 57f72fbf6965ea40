package io.github.jqsub.qcdoc;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import java.nio.file.Path;

@OnRealScheduler("sge")
class GridEngineJobsTest extends ProtectedJobs {
    @Override
    Scheduler connect(Path directory) {
        return Schedulers.builder("sge").withDirectory(directory).connect();
    }
}
