package io.github.jqsub.qcdoc;

import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Scheduler;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@EnabledOnOs(OS.LINUX)
@Execution(ExecutionMode.CONCURRENT)
class LocalJobsTest extends ProtectedJobs {
    @Override
    Scheduler connect(Path directory) {
        return Schedulers.localBuilder(2).withDirectory(directory).connect();
    }
}
