package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs a script through its scheduler's own command and through jqsub, in twin directories, and compares the files. Each script
 * also writes down its variables, its limits and its allocation.
 */
class TwinScriptsTest {
    abstract static class Twins extends OnEachBackEnd {
        /** The variables that name a job, its processes, its node or its time, and the scheduler's copy of the script. */
        private static final String MAY_DIFFER =
                "JQSUB_\\w+|_|SHLVL|OLDPWD|SLURM_(JOB_?ID|TASK_PID|JOB_(START|END)_TIME|(JOB_)?NODELIST|TOPOLOGY_ADDR)"
                        + "|\\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK|SLURM_JOB_GPUS|SLURMD_NODENAME|JOB_SCRIPT|SGE_JOB_SPOOL_DIR|PE_HOSTFILE|PBS_(JOBCOOKIE|JOBID|NODEFILE|ARRAY_ID|GPUFILE|MICFILE)";

        private final String prefix;
        private final List<String> submit;
        private final String allocation;

        /** The submit command prints the id, and returns once the job has ended. */
        Twins(String dialect, String prefix, String submit, String allocation) {
            super(dialect);
            this.prefix = prefix;
            this.submit = List.of("bash", "-c", submit, "submit");
            this.allocation = allocation;
        }

        private Transport submitter() {
            Map<String, String> variables = new HashMap<>(System.getenv());
            variables.putAll(Map.of(
                    "TMPDIR",
                    "/var/tmp",
                    "OMP_NUM_THREADS",
                    "7",
                    "TOKEN",
                    "a b",
                    "BASH_FUNC_greet%%",
                    "() {  echo hello\n}"));
            // Grid Engine loses a function on the way, and jqsub does not.
            variables.keySet().removeIf(name -> address.equals("sge") && name.startsWith("BASH_FUNC"));
            return Transport.local(variables);
        }

        private Path twin(String header) throws IOException {
            Path twin = Files.createTempDirectory(directory, "twin");
            Files.createDirectory(twin.resolve("logs"));
            Files.writeString(twin.resolve("history.log"), "earlier\n");
            Files.writeString(twin.resolve("input.txt"), "input\n");
            return Files.writeString(
                    twin.resolve("job.sh"),
                    "#!/bin/bash\n" + prefix + " "
                            + header.replace("HERE", twin.toString()).replace("; ", "\n" + prefix + " ") + "\n"
                            + """
                    report=%s/report${SLURM_ARRAY_TASK_ID-}${SGE_TASK_ID-}${PBS_ARRAYID-}${PBS_ARRAY_INDEX-}
                    { pwd; echo "$#: $*"; greet; cat; ulimit -v -t; %s; env | sort; } 2>/dev/null >"$report"
                    echo output
                    echo error >&2
                    """.formatted(twin, allocation));
        }

        private static Map<String, String> files(Path twin, String id) throws IOException {
            String number = "(?<![0-9])0*" + id.strip().replaceFirst("\\D.*", "") + "(?![0-9])";
            Map<String, String> files = new TreeMap<>();
            try (Stream<Path> all = Files.walk(twin)) {
                for (Path file : all.filter(Files::isRegularFile)
                        .filter(file -> !file.startsWith(twin.resolve(".jqsub")))
                        .toList()) {
                    String text = Files.readString(file)
                            .lines()
                            .filter(line -> !line.matches("(" + MAY_DIFFER + ")=.*"))
                            .collect(Collectors.joining("\n"));
                    files.put(
                            twin.relativize(file).toString().replaceAll(number, "ID"),
                            text.replace(twin.toString(), "HERE")
                                    .replace("logs//", "logs/")
                                    .replaceAll("(pbs\\.\\d+)\\[\\d+]", "$1")
                                    .replaceAll("(ID=|pbs\\.|PATH=.*[oe-])" + number, "$1")
                                    .replaceAll("/" + number + "\\.\\d+", "/ID"));
                }
            }
            return files;
        }

        List<String> arguments() {
            return List.of("one", "two words");
        }

        void compare(String header) throws IOException {
            Path plain = twin(header);
            Path through = twin(header);
            CompletableFuture<String> id = CompletableFuture.supplyAsync(() -> submitter()
                    .run(Command.of(submit)
                            .withArguments("job.sh")
                            .withArguments(arguments())
                            .in(plain.getParent().toString()))
                    .checkedStdout());
            try (Scheduler cluster = Schedulers.builder(address)
                    .withTransport(submitter())
                    .withDirectory(through.getParent())
                    .connect()) {
                Job job = cluster.submit(JobScripts.read(through, address)
                        .withArguments(arguments().toArray(String[]::new))
                        .spec());
                assertThat(job.await().succeeded())
                        .as("%s of %s", job.result(), header)
                        .isTrue();
                assertThat(job.stdout()).matches(text -> text.contains("output\n") || header.contains("-o /dev/null"));
                Map<String, String> expected = files(plain.getParent(), id.join());
                Map<String, String> actual =
                        files(through.getParent(), job.nativeId().orElseThrow());
                assertThat(actual.keySet())
                        .as(header)
                        .isEqualTo(expected.keySet())
                        .anyMatch(name -> name.startsWith("report"));
                expected.forEach((name, text) -> assertThat(actual.get(name).lines())
                        .as("%s of %s", name, header)
                        .containsExactlyInAnyOrderElementsOf(text.lines().toList()));
            }
        }

        /** Compares headers with one or none of the choices on each line. The property {@code jqsub.twins} says how many. */
        Stream<DynamicTest> generated(String first, String choices) {
            Random random = new Random(13);
            return Stream.generate(() -> first
                            + choices.lines()
                                    .filter(line -> random.nextInt(5) < 2)
                                    .map(Splitter.on(" | ")::splitToList)
                                    .map(line -> "; " + line.get(random.nextInt(line.size())))
                                    .collect(Collectors.joining()))
                    .limit(Integer.getInteger("jqsub.twins", 3))
                    .map(header -> DynamicTest.dynamicTest(header, () -> compare(header)));
        }

        @Test
        void aScriptWithoutItsDirectorySaysSoAndLeavesNothing() {
            JobSpec spec = JobScripts.parse(prefix + (address.equals("slurm") ? " -J" : " -N") + " lost\ntrue")
                    .spec()
                    .withDirectory(Path.of("missing"));
            assertThat(scheduler.submit(spec).await().explanation()).contains("cannot enter the directory");
            assertThat(directory.resolve("missing")).doesNotExist();
        }

        @Test
        void jobsThatArePackedSeeNoArray() {
            JobSpec show = JobSpec.shell(
                    "echo ${SLURM_ARRAY_TASK_ID-}${PBS_ARRAYID-}${PBS_ARRAY_INDEX-}${SGE_TASK_ID#undefined}");
            JobGroup jobs = scheduler.submitAll(List.of(show, show));
            assertThat(jobs.await()).allMatch(JobResult::succeeded);
            assertThat(jobs.jobs()).extracting(Job::stdout).containsOnly("\n");
        }
    }

    @Nested
    @OnRealScheduler("slurm")
    class OnSlurm extends Twins {
        OnSlurm() {
            super(
                    "slurm",
                    "#SBATCH",
                    "sbatch --parsable --wait \"$@\"",
                    "squeue -h -j $SLURM_JOB_ID -O NumTasks,NumCPUs,NumNodes,MinMemory,TimeLimit,Partition | head -1");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "--time=5",
                    "--output=history.log; --open-mode=append; --input=input.txt; --cpus-per-task=4; --mem=100M",
                    "--job-name=\"two words\"; --output=%x-%j.out; --error=history.log; --nodes=2",
                    "--array=[7-8]; --output=logs/part_%3a.txt; --error=%A_%a_%u%%.err",
                    "--array=3",
                    "--array=0,4,5%1; --output=shared.txt; --open-mode=append",
                    "--chdir=logs; --nodes=1,2; --export=TOKEN,OWN=1",
                    "--gpus=2; --ntasks-per-gpu=1; --partition=gpu"
                })
        void aScriptDoesWhatSbatchMakesItDo(String header) throws IOException {
            compare(header);
        }

        @TestFactory
        Stream<DynamicTest> generatedHeaders() {
            return generated("--partition=short", """
                    -J fit.1 | --job-name=7up
                    --ntasks=3 | -N2 --ntasks-per-node=2 | -c 2 | --nodes=2-3 | --nodes=1-3:2 | -n2 -c2 | --mincpus=2 | --ntasks-per-node=3
                    --mem=1G | --mem-per-cpu=100
                    -t 5 | --time=0-0:30 | --time-min=2 --time=5
                    -o %x.%4j.%n.%t.%s | -o history.log | --output=logs/%u-%A-%a | -o 'a b.log'
                    -e %x.err | -e none | -e history.log
                    --open-mode=append | --open-mode=truncate
                    -i input.txt
                    --export=NONE | --export=ALL,OWN=1 | --export=NIL,PATH
                    --nice=5 | --comment=hello | --constraint=avx | -m cyclic | --mail-type=END | --requeue | --no-kill | --begin=now
                    --signal=USR1@10 | --signal=B:HUP@10 | --propagate=NONE | --hint=nomultithread | --overcommit | --threads-per-core=1
                    """);
        }

        @Test
        void aSignalForTheShellReachesTheProgram() {
            Job job = scheduler.submit(
                    JobSpec.shell("trap 'echo got it; exit 3' USR2; echo up; while :; do sleep 0.1; done")
                            .withResources(SMALL)
                            .withNativeOption("slurm", "--signal=B:USR2@5"));
            until(() -> !job.stdout().isEmpty());
            Transport.local()
                    .run(Command.of(
                            "scancel",
                            "--batch",
                            "--signal=USR2",
                            job.nativeId().orElseThrow()))
                    .checkedStdout();
            assertThat(job.await().exitCode()).hasValue(3);
            assertThat(job.stdout()).isEqualTo("up\ngot it\n");
        }

        @Test
        void rawCountsTakeThePlaceOfTheDefaults() {
            Job job = scheduler.submit(JobSpec.shell("srun echo x | wc -l; echo $JQSUB_CPUS")
                    .withNativeOption("slurm", "--nodes=2 --ntasks-per-node=4")
                    .withNativeOption("slurm", " "));
            assertThat(job.await().succeeded()).isTrue();
            assertThat(job.stdout()).isEqualTo("8\n8\n");
        }
    }

    @Nested
    @OnRealScheduler("sge")
    class OnGridEngine extends Twins {
        OnGridEngine() {
            super(
                    "sge",
                    "#$",
                    "qsub -terse -sync y \"$@\" | sed -n 1p",
                    "qstat -j $JOB_ID | grep -E '^(hard resource|parallel env|job_name)'");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "-cwd; -S /bin/bash",
                    "-S /bin/bash; -o HERE/logs; -e HERE/logs/; -N fetch; -v TOKEN,OWN=1; -l s_rt=600",
                    "-cwd; -V; -S /bin/bash; -j y; -o history.log; -i input.txt; -l h_vmem=1G",
                    "-wd HERE/logs; -S /bin/bash; -t 3-5:2; -o rows.txt; -e $JOB_NAME-$JOB_ID-$TASK_ID"
                })
        void aScriptDoesWhatQsubMakesItDo(String header) throws IOException {
            compare(header);
        }

        @TestFactory
        Stream<DynamicTest> generatedHeaders() {
            return generated("-wd HERE; -S /bin/bash", """
                    -N fit.1 | -N a+b
                    -pe mthread 2 | -pe orte 2-2
                    -l h_vmem=1G | -l h_data=1G | -l s_vmem=2G
                    -l h_rt=600 | -l s_cpu=100 | -l h_rt=0:10:0,h_cpu=500
                    -o logs | -o history.log | -o $USER.$JOB_NAME.out | -o :logs/out
                    -e logs | -e /dev/null | -j y
                    -i input.txt
                    -V | -v TOKEN | -v A=1,B=2
                    -t 4 | -t 1-2 -tc 1
                    -A mine | -p -5 | -r y | -m n | -notify | -R y | -soft -l h_stack=8M -hard | -ac a=b | -js 1 | -q sThC.q
                    """);
        }

        @Test
        void aScriptWaitsForAnotherByItsName() {
            String name = "fetch" + directory.getFileName();
            Job first = scheduler.submit(JobScripts.parse("#$ -cwd -h -N " + name + "\ntouch fetched")
                    .spec());
            Job second = scheduler.submit(JobScripts.parse("#$ -cwd -hold_jid " + name + "\ncat fetched")
                    .spec());
            until(() -> second.status().reason().isPresent() || second.result().isPresent());
            first.release();
            assertThat(second.await().succeeded()).isTrue();
        }
    }

    abstract static class OnPbs extends Twins {
        OnPbs(String dialect) {
            super(
                    dialect,
                    "#PBS",
                    "id=$(qsub $1) && echo $id && while qstat $id 2>/dev/null | grep -q ' [QREHBW] '; do sleep 1; done",
                    "cat $PBS_NODEFILE");
        }

        @Override
        List<String> arguments() {
            return List.of();
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "-l walltime=600",
                    "-N a.b; -l mem=100mb,ncpus=2; -o logs/",
                    "-j eo; -e logs/all; -W umask=022",
                    "-N fetch; -l nodes=1:ppn=2; -o logs; -e history.log; -v TOKEN",
                    "-j oe; -V"
                })
        void aScriptDoesWhatQsubMakesItDo(String header) throws IOException {
            compare(header);
        }
    }

    @Nested
    @OnRealScheduler("pbspro")
    class OnPbsPro extends OnPbs {
        OnPbsPro() {
            super("pbspro");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "-l select=2:ncpus=1; -v \"A='x,y'\"",
                    "-l select=1:ncpus=2:mpiprocs=2:ompthreads=4",
                    "-J 3-5:2",
                    "-J 1-2; -o logs/part^array_index^; -e logs"
                })
        void chunksAndArraysAreAsUnderQsub(String header) throws IOException {
            compare(header);
        }
    }

    @Nested
    @OnRealScheduler("torque")
    class OnTorque extends OnPbs {
        OnTorque() {
            super("torque");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {"-t 3,5", "-t 1-2; -o /dev/null; -e errors", "-d HERE/logs; -o $PBS_JOBNAME.$PBS_JOBID"})
        void arraysAndDirectoriesAreAsUnderQsub(String header) throws IOException {
            compare(header);
        }
    }
}
