package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.JobScripts;
import io.github.jqsub.api.JobRejectedException;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Memory;
import io.github.jqsub.api.Plan;
import io.github.jqsub.api.QueueInfo;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.engine.plan.Planner;
import io.github.jqsub.site.Site;
import io.github.jqsub.spi.SchedulerAdapter;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ServiceLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is written for directives that are the user's own text, in raw options or in a script. */
class RawOptionsTest {
    private static final JobSpec JOB = JobSpec.command("true");
    private static final Site TWO_QUEUES = Site.of("two", "slurm")
            .withQueue(QueueInfo.named("short")
                    .withMaxWallTime(Duration.ofHours(1))
                    .withDefault(true))
            .withQueue(QueueInfo.named("long").withMaxWallTime(Duration.ofDays(7)));

    private static Plan plan(Site site, JobSpec spec) {
        SchedulerAdapter adapter = ServiceLoader.load(SchedulerAdapter.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(each -> each.dialect().equals(site.dialect()))
                .findAny()
                .orElseThrow();
        return new Planner(adapter, site, "/work", "/home/me", ZoneId.of("Europe/Vienna")).plan(spec);
    }

    private static String script(String dialect, JobSpec spec) {
        return plan(Site.of("anywhere", dialect), spec).script();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurm  | --cpus-per-task=8
            slurm  | --ntasks=2
            slurm  | --time=5
            slurm  | --mem=1G
            slurm  | --account=theirs
            sge    | -pe smp 8
            sge    | -l h_rt=300
            pbspro | -l select=1:ncpus=8
            torque | -l nodes=1:ppn=8
            torque | -l walltime=300
            """)
    void aContradictionIsRefusedByName(String dialect, String raw) {
        JobSpec spec = JOB.withAccount("mine")
                .withResources(
                        ResourceRequest.threads(4).withMemory(Memory.gib(8)).withWallTime(Duration.ofHours(1)));
        assertThatThrownBy(() -> script(dialect, spec.withNativeOption(dialect, raw)))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(raw + " contradicts");
    }

    @ParameterizedTest
    @CsvSource({"pbspro, -l ncpus=4", "torque, -l nodes=1:ppn=4"})
    void aRawOptionThatWouldDropTheGpusIsRefused(String dialect, String raw) {
        JobSpec spec = JOB.withResources(ResourceRequest.serial().withGpus(1)).withNativeOption(dialect, raw);
        assertThatThrownBy(() -> script(dialect, spec)).hasMessageContainingAll(raw, "GPUs");
    }

    @ParameterizedTest
    @CsvSource({"sge, -l s_rt=60", "sge, -q all@node1", "pbspro, -l select=1:ncpus=1:mem=8gb", "slurm, -t 2"})
    void whatAgreesIsNoContradiction(String dialect, String raw) {
        JobSpec spec = JOB.withQueue("all")
                .withResources(
                        ResourceRequest.serial().withMemory(Memory.gib(8)).withWallTime(Duration.ofSeconds(90)));
        assertThat(script(dialect, spec.withNativeOption(dialect, raw))).contains(raw);
    }

    @Test
    void aScriptTakesRawOptionsElsewhereAndGivesUpItsVariablesWhenTold() {
        assertThat(script("slurm", JobScripts.parse("#$ -N x\ntrue").spec().withNativeOption("slurm", "-n 4")))
                .contains("-n 4")
                .doesNotContain("--ntasks");
        assertThat(script(
                        "slurm",
                        JobScripts.parse("#SBATCH --export=ALL\ntrue").spec().withoutInheritedEnvironment()))
                .contains("--export=NONE")
                .doesNotContain("=ALL");
    }

    @Test
    void aRawOptionMayCompleteOrRepeatWhatTheSpecStates() {
        JobSpec spec = JOB.withResources(ResourceRequest.mpi(8).withWallTime(Duration.ofHours(1)));
        assertThat(script("slurm", spec.withNativeOption("slurm", "--ntasks-per-node=4 -t 60")))
                .contains("--ntasks=8", "--ntasks-per-node=4");
    }

    @ParameterizedTest
    @CsvSource({"slurm, --nodes=2, --ntasks", "pbspro, -l nodes=2:ppn=4, select", "torque, -l procs=8, nodes"})
    void aRawOptionTakesThePlaceOfADefault(String dialect, String raw, String absent) {
        assertThat(script(dialect, JOB)).contains(absent);
        assertThat(script(dialect, JOB.withNativeOption(dialect, raw)))
                .contains(raw)
                .doesNotContain(absent, "srun", "mpiexec");
    }

    @Test
    void aRawOptionCountsInTheChoiceOfQueue() {
        assertThat(plan(TWO_QUEUES, JOB.withNativeOption("slurm", "--time=2-0")).queue())
                .contains("long");
    }

    @ParameterizedTest
    @CsvSource({"slurm, 2027-10-31T03:00:00", "sge, 202710310300.00", "pbspro, 202710310300.00", "loadleveler, 03:00:00"
    })
    void aStartInTheHourThatAutumnRepeatsIsNeverEarly(String dialect, String written) {
        assertThat(script(dialect, JOB.withStartTime(Instant.parse("2027-10-31T01:30:00Z"))))
                .contains(written);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '#PBS -l select=1:ncpus=2 -W depend=afterok:7' | torque | slurm | -W depend=afterok:7
            '#PBS -l nodes=1:ppn=2 -W depend=afterok:7'    | pbspro | sge   | -W depend=afterok:7
            '#SBATCH --dependency=afterok:7'               | slurm  | sge   | --dependency=afterok:7
            '#$ -hold_jid fetch'                           | sge    | slurm | -hold_jid fetch
            """)
    void aDependencyAppliesOrTheScriptIsRefused(String header, String takes, String refuses, String directive) {
        JobSpec spec = JobScripts.parse(header + "\ntrue").spec();
        assertThat(script(takes, spec)).contains(directive);
        assertThatThrownBy(() -> script(refuses, spec))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(directive);
    }

    @Test
    void aScriptGainsNoLimitAndNoCountOnItsOwnScheduler() {
        assertThat(script(
                        "sge",
                        JobScripts.parse("#$ -l mem_free=200M,s_rt=60\ntrue").spec()))
                .contains("mem_free=200M", "s_rt=60")
                .doesNotContain("h_vmem", "h_rt");
        JobSpec nodes = JobScripts.parse("#SBATCH --nodes=2-8:2 --mem=1G\ntrue").spec();
        assertThat(script("slurm", nodes)).contains("--nodes=2-8:2", "--mem=1G").doesNotContain("--ntasks");
        assertThat(script("slurm", nodes.withResources(nodes.resources().withMemoryPerNode(Memory.gib(2)))))
                .contains("--nodes=2-8:2", "--mem=2")
                .doesNotContain("--ntasks", "--mem=1G");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        '#PBS -l select=1:ncpus=2 -W depend=afterok:7' | torque | slurm | -W depend=afterok:7
        '#SBATCH --dependency=afterok:7'               | slurm  | sge   | --dependency=afterok:7
        '#$ -hold_jid fetch'                           | hydra  | slurm | -hold_jid fetch
        """)
    void aTranslationKeepsADependencyOrIsRefused(String header, String takes, String refuses, String directive) {
        JobScript script = JobScripts.parse(header + "\ntrue");
        JobScript kept = JobScripts.translate(script, takes);
        assertThat(kept.text()).contains(directive);
        assertThat(script(kept.dialect(), kept.spec().withoutInheritedEnvironment()))
                .contains(directive);
        assertThatThrownBy(() -> script(refuses, kept.spec())).hasMessageContaining(directive);
        assertThatThrownBy(() -> JobScripts.translate(script, refuses))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContainingAll("line 1", directive);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        slurm  | '#SBATCH --nodes=2'         | --nodes=3
        slurm  | '#SBATCH --mem=1G'          | --mem-per-cpu=1G
        slurm  | '#SBATCH --time=5'          | --time=9
        slurm  | '#SBATCH -A mine'           | --account=theirs
        sge    | '#$ -pe smp 2'              | -pe smp 4
        sge    | '#$ -l h_vmem=1G'           | -l h_vmem=2G
        pbspro | '#PBS -l select=1:ncpus=2'  | -l ncpus=4
        torque | '#PBS -l nodes=1:ppn=2'     | -l nodes=2:ppn=2
        """)
    void aRawOptionThatContradictsAScriptIsRefusedByName(String dialect, String header, String raw) {
        JobSpec spec = JobScripts.parse(header + "\ntrue").spec().withNativeOption(dialect, raw);
        assertThatThrownBy(() -> script(dialect, spec))
                .isInstanceOf(JobRejectedException.class)
                .hasMessageContaining(raw + " contradicts");
    }

    @Test
    void aRawOptionCompletesAScript() {
        JobSpec spec = JobScripts.parse("#SBATCH --nodes=2 --qos=high\ntrue")
                .spec()
                .withNativeOption("slurm", "-N2 --ntasks-per-node=4 --time=2-0");
        Plan plan = plan(TWO_QUEUES, spec);
        assertThat(plan.queue()).contains("long");
        assertThat(plan.resources().totalCpus()).hasValue(8);
        assertThat(plan.script()).contains("--nodes=2", "--ntasks-per-node=4").doesNotContain("--ntasks=");
    }

    @Test
    void memoryIsSharedAmongTheSlotsOfARawParallelEnvironment() {
        JobSpec spec = JOB.withResources(ResourceRequest.serial().withMemory(Memory.gib(8)));
        assertThat(script("sge", spec.withNativeOption("sge", "-P climate -pe smp 4")))
                .contains("h_vmem=2G");
    }

    @ParameterizedTest
    @CsvSource({
        "slurm, --arr=1-3",
        "sge, -unknown -t 1-3",
        "pbspro, -P a -J1-3",
        "torque, -ht 1-3",
        "pbspro, -W block=true"
    })
    void aRawOptionThatWouldLoseTheJobIsRefusedInAnySpelling(String dialect, String raw) {
        assertThatThrownBy(() -> script(dialect, JOB.withNativeOption(dialect, raw)))
                .hasMessageContaining("from following the job");
    }

    @ParameterizedTest
    @CsvSource({
        "slurm, #SBATCH -J a, --no-requeue, --no-requeue",
        "sge, #$ -N a, -r n, -r ",
        "pbspro, #PBS -N a, -r n, -r ",
        "torque, #PBS -N a, -r n, -r "
    })
    void aScriptLeavesRerunningToItsSchedulerUnlessItSaysOtherwise(
            String dialect, String header, String never, String any) {
        assertThat(script(dialect, JobScripts.parse(header + "\ntrue").spec())).doesNotContain(" " + any);
        assertThat(script(
                        dialect,
                        JobScripts.parse(header + " " + never + "\ntrue").spec()))
                .contains(never);
    }

    @ParameterizedTest
    @CsvSource({"slurm, #SBATCH --test-only", "sge, #$ -verify", "sge, #$ -w v"})
    void aScriptThatItsSchedulerWouldOnlyCheckDoesNotRun(String dialect, String header) {
        assertThatThrownBy(() ->
                        script(dialect, JobScripts.parse(header + "\ntrue").spec()))
                .hasMessageContaining("runs nothing");
    }

    @Test
    void aScriptWithAFileOfOptionsIsRefusedByItsName() {
        assertThatThrownBy(() ->
                        script("sge", JobScripts.parse("#$ -@ defaults\ntrue").spec()))
                .hasMessageContaining("-@ defaults");
    }

    @Test
    void aScriptThatBothPbsDialectsTakeGoesToEitherAsItIsWritten() {
        JobScript script = JobScripts.parse("#PBS -l nodes=1:ppn=4,licence=1\nmake -j $PBS_NP");
        assertThat(script.dialect()).isEqualTo("torque");
        assertThat(script("pbspro", script.spec()))
                .contains("-l nodes=1:ppn=4", "-l licence=1", "PBS_NP=4")
                .doesNotContain("select");
    }

    @Test
    void aTranslationKeepsThreadsAndMail() {
        assertThat(JobScripts.translate(
                                JobScripts.parse("#PBS -l select=1:ncpus=8:mpiprocs=2:ompthreads=4\ntrue"), "slurm")
                        .text())
                .contains("export OMP_NUM_THREADS=4");
        assertThat(JobScripts.translate(JobScripts.parse("#SBATCH --mail-type=BEGIN,END\ntrue"), "sge")
                        .text())
                .contains("#$ -m be");
    }
}
