package io.github.jqsub.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.FakeRun;
import io.github.jqsub.testkit.FakeScheduler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.Job;
import org.springframework.batch.core.JobExecution;
import org.springframework.batch.core.JobInterruptedException;
import org.springframework.batch.core.JobParameters;
import org.springframework.batch.core.Step;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.explore.support.JobExplorerFactoryBean;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.partition.support.SimplePartitioner;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JobRepositoryFactoryBean;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.repeat.RepeatStatus;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;

class ClusterPartitionHandlerTest {
    private final EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
            .setType(EmbeddedDatabaseType.H2)
            .generateUniqueName(true)
            .addScript("org/springframework/batch/core/schema-h2.sql")
            .build();
    private final JdbcTransactionManager transactions = new JdbcTransactionManager(database);
    private JobRepository repository;
    private JobExplorer explorer;

    @BeforeEach
    void open() throws Exception {
        JobRepositoryFactoryBean repositories = new JobRepositoryFactoryBean();
        repositories.setDataSource(database);
        repositories.setTransactionManager(transactions);
        repositories.afterPropertiesSet();
        repository = repositories.getObject();
        JobExplorerFactoryBean explorers = new JobExplorerFactoryBean();
        explorers.setDataSource(database);
        explorers.setTransactionManager(transactions);
        explorers.afterPropertiesSet();
        explorer = explorers.getObject();
    }

    @AfterEach
    void close() {
        database.shutdown();
    }

    /** Does what a partition's program would on its node. */
    private FakeRun work(JobSpec spec) {
        Step step = new StepBuilder("work", repository)
                .tasklet((contribution, chunk) -> RepeatStatus.FINISHED, transactions)
                .build();
        try {
            step.execute(explorer.getStepExecution(
                    Long.valueOf(spec.tags().get("job")),
                    Long.valueOf(spec.tags().get("step"))));
        } catch (JobInterruptedException e) {
            throw new AssertionError(e);
        }
        return FakeRun.success();
    }

    private JobExecution launch(Scheduler cluster) throws Exception {
        ClusterPartitionHandler handler = new ClusterPartitionHandler(
                cluster,
                partition -> JobSpec.command("work")
                        .withName(partition.getStepName())
                        .withTag("job", partition.getJobExecutionId().toString())
                        .withTag("step", partition.getId().toString()),
                explorer,
                repository);
        handler.setGridSize(3);
        Job job = new JobBuilder("job", repository)
                .start(new StepBuilder("manager", repository)
                        .partitioner("work", new SimplePartitioner())
                        .partitionHandler(handler)
                        .build())
                .build();
        JobExecution execution = repository.createJobExecution("job", new JobParameters());
        job.execute(execution);
        return explorer.getJobExecution(execution.getId());
    }

    @Test
    void aPartitionThatIsKilledFailsWithTheCauseAndAloneRunsAgain() throws Exception {
        try (FakeScheduler cluster = FakeScheduler.create()) {
            cluster.when(
                    spec -> true,
                    task -> task.spec().name().orElseThrow().endsWith("1")
                            ? FakeRun.endingAs(Outcome.OUT_OF_MEMORY)
                            : work(task.spec()));
            JobExecution first = launch(cluster);
            assertThat(first.getStatus()).isEqualTo(BatchStatus.FAILED);
            assertThat(first.getStepExecutions())
                    .filteredOn(
                            step -> step.getExitStatus().getExitDescription().contains("OUT_OF_MEMORY"))
                    .extracting(StepExecution::getStepName)
                    .containsExactly("work:partition1");
            assertThat(cluster.submitCommands()).isEqualTo(1);
        }
        try (FakeScheduler cluster = FakeScheduler.create()) {
            cluster.when(spec -> true, task -> work(task.spec()));
            assertThat(launch(cluster).getStatus()).isEqualTo(BatchStatus.COMPLETED);
            assertThat(cluster.submitted())
                    .extracting(spec -> spec.name().orElseThrow())
                    .containsExactly("work:partition1");
        }
    }
}
