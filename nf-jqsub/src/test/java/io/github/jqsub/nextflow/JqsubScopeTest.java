package io.github.jqsub.nextflow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import groovy.util.ConfigSlurper;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NativeOption;
import io.github.jqsub.api.Pool;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.site.Site;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledForJreRange(max = JRE.JAVA_23, disabledReason = "Nextflow's Groovy does not compile on later JDKs")
class JqsubScopeTest {
    private static final Directives SLURM = new Directives("slurm", Optional.of("lab"), false);

    private static JqsubScope read(String text) {
        return new JqsubScope(new ConfigSlurper().parse(text));
    }

    @Test
    void workersAskForWhatThePoolStatesAndWhatAllProcessesShare() {
        JqsubScope scope = read("""
                process { queue = 'short'; clusterOptions = '--qos=low'; memory = '1 GB' }
                jqsub.pool = [cpus: '16', memory: '32 GB', time: '4h', workers: 8, idleTime: '5m', queue: 'long']
                """);
        Pool pool = scope.pool(SLURM);
        assertThat(pool.worker())
                .isEqualTo(
                        ResourceRequest.threads(16).withMemory(Memory.gib(32)).withWallTime(Duration.ofHours(4)));
        assertThat(pool.maxWorkers()).isEqualTo(8);
        assertThat(pool.idleTime()).hasMinutes(5);
        assertThat(pool.queue()).contains("long");
        assertThat(pool.account()).contains("lab");
        assertThat(pool.options()).containsExactly(NativeOption.raw("slurm", "--qos=low"));
        assertThat(scope.defaultQueueSize()).isEqualTo(256);
    }

    @Test
    void whatDependsOnTheTaskIsNotTheWorkers() {
        assertThat(read("process.queue = { task.time }; jqsub.pool.cpus = 2")
                        .pool(SLURM)
                        .queue())
                .isEmpty();
        assertThat(read("process.queue = 'short'").hasPool()).isFalse();
    }

    @Test
    void gridEngineIsAskedForMemoryInUseUnlessASiteIsNamed() {
        JobSpec spec =
                JobSpec.command("true").withResources(ResourceRequest.serial().withMemory(Memory.gib(2)));
        assertThat(Schedulers.plan(read("").site("sge").orElseThrow(), spec).script())
                .contains("-l h_rss=2G,mem_free=2G")
                .doesNotContain("h_vmem");
        assertThat(read("jqsub.site = 'hydra'").site("sge")).map(Site::name).contains("hydra");
        assertThat(read("").site("slurm")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            jqsub.adress = 'slurm'                    | no setting jqsub.adress
            jqsub.pool = true                         | jqsub.pool must be a block
            jqsub.pool.cpu = 4                        | no setting jqsub.pool.cpu
            jqsub.pool.workers = 4                    | jqsub.pool.cpus must be
            jqsub.pool = [cpus: 4, workers: 0]        | jqsub.pool.workers must be
            jqsub.pool = [cpus: 4, memory: 32]        | jqsub.pool.memory must be
            jqsub.pool = [cpus: 4, memory: 'lots']    | jqsub.pool.memory must be
            jqsub.pool = [cpus: 4, time: '04:00:00x'] | jqsub.pool.time must be
            """)
    void aBadSettingIsNamed(String text, String complaint) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(text).pool(SLURM))
                .withMessageContaining(complaint);
    }
}
