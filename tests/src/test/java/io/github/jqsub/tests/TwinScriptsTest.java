package io.github.jqsub.tests;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.github.jqsub.JobScripts;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobGroup;
import io.github.jqsub.api.JobResult;
import io.github.jqsub.api.JobScript;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Outcome;
import io.github.jqsub.api.Retry;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.testkit.OnRealScheduler;
import io.github.jqsub.transport.Command;
import io.github.jqsub.transport.Transport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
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
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
                        + "|\\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK|SLURM_JOB_GPUS|SLURMD_NODENAME|HOSTNAME|JOB_SCRIPT|SGE_JOB_SPOOL_DIR|PE_HOSTFILE|PBS_(JOBCOOKIE|JOBID|NODEFILE|ARRAY_ID|GPUFILE|MICFILE)";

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

        Transport submitter(Map<String, String> more) {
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
            variables.putAll(more);
            // Grid Engine loses a function on the way, and jqsub does not.
            variables.keySet().removeIf(name -> address.equals("sge") && name.startsWith("BASH_FUNC"));
            return Transport.local(variables);
        }

        private Path twin(String header, String commands) throws IOException {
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
                    { pwd; echo "$#: $*"; greet; cat; ulimit -a; umask; %s; env | sort; cat "$0"; } 2>/dev/null >"$report"
                    echo output
                    echo error >&2
                    %s
                    """.formatted(twin, allocation, commands.replace("HERE", twin.toString())));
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
                                    .replaceAll("(ID=|pbs\\.|JOB |PATH=.*[oe-])" + number, "$1")
                                    .replaceAll("(?m)^.*(error: \\*+ JOB ).*( CANCELLED AT ).*", "$1$2")
                                    .replaceAll("/" + number + "\\.\\d+", "/ID"));
                }
            }
            return files;
        }

        private static Multiset<String> linesOnlyIn(String text, String other) {
            return Multisets.difference(
                    HashMultiset.create(text.lines().toList()),
                    HashMultiset.create(other.lines().toList()));
        }

        JobScript read(Path script) {
            return JobScripts.read(script, address);
        }

        List<String> arguments() {
            return List.of("one", "two words");
        }

        void compare(String header) throws IOException {
            compare(header, "", Map.of(), Outcome.SUCCEEDED);
        }

        /** The commands end the script, and the submitter also has the variables. */
        void compare(String header, String commands, Map<String, String> variables, Outcome outcome)
                throws IOException {
            Path plain = twin(header, commands);
            Path through = twin(header, commands);
            CompletableFuture<String> id = CompletableFuture.supplyAsync(() -> submitter(variables)
                    .run(Command.of(submit)
                            .withArguments("job.sh")
                            .withArguments(arguments())
                            .in(plain.getParent().toString()))
                    .stdout());
            try (Scheduler cluster = Schedulers.builder(address)
                    .withTransport(submitter(variables))
                    .withDirectory(through.getParent())
                    .connect()) {
                JobScript script = read(through);
                Job job = cluster.submit((arguments().isEmpty()
                                ? script
                                : script.withArguments(arguments().toArray(String[]::new)))
                        .spec());
                assertThat(job.await().outcome())
                        .as("%s of %s", job.result(), header)
                        .isEqualTo(outcome);
                assertThat(job.stdout()).matches(text -> text.contains("output\n") || header.contains("-o /dev/null"));
                Map<String, String> expected = files(plain.getParent(), id.join());
                Map<String, String> actual =
                        files(through.getParent(), job.nativeId().orElseThrow());
                assertThat(actual.keySet())
                        .as(header)
                        .isEqualTo(expected.keySet())
                        .anyMatch(name -> name.startsWith("report"));
                expected.forEach((name, text) -> {
                    assertThat(linesOnlyIn(actual.get(name), text))
                            .as("gained in %s of %s, for %s", name, header, linesOnlyIn(text, actual.get(name)))
                            .isEmpty();
                    assertThat(linesOnlyIn(text, actual.get(name)))
                            .as("lost in %s of %s", name, header)
                            .isEmpty();
                });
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
        void aScriptWaitsForItsParent() {
            Job parent = scheduler.submit(
                    JobScripts.parse(prefix + " -o /dev/null\ncd " + directory + " && echo made >input")
                            .spec()
                            .withHold());
            JobSpec spec = JobScripts.parse("#!/bin/sh\n" + prefix + " -o " + directory + "/log\n" + prefix
                            + " -e /dev/null\ncat " + directory + "/input")
                    .spec();
            Job child = scheduler.submit(spec.afterSuccessOf(parent));
            parent.release();
            assertThat(child.await().succeeded()).isTrue();
            assertThat(directory.resolve("log")).hasContent("made\n");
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
                    "squeue -h -j $SLURM_JOB_ID -O NumTasks,NumCPUs,NumNodes,MinMemory,TimeLimit,Partition,Requeue,WorkDir: | head -1");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "--time=5",
                    "--output=history.log; --open-mode=append; --input=input.txt; --cpus-per-task=4; --mem=100M",
                    "--job-name=\"two words\"; --output=%x-%j.out; --error=history.log; --nodes=2",
                    "--array=[7-8]; --output=logs/part_%3a.txt; --error=%A_%a_%u%%.err",
                    "--array=13; --error=%b.err",
                    "--array=0,4,5%1; --output=shared.txt; --open-mode=append",
                    "--chdir=logs; --nodes=1,2; --export=TOKEN,OWN=1",
                    "--gpus=2; --ntasks-per-gpu=1; --partition=gpu",
                    "--output=new/out; --error=newer/err",
                    "--chdir=new"
                })
        void aScriptDoesWhatSbatchMakesItDo(String header) throws IOException {
            compare(header);
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "#PBS -N theirs -j oe -o logs/all\n#PBS -l nodes=2:ppn=2,walltime=0:10:0,mem=200mb,pmem=1gb",
                    "#PBS -l select=2:ncpus=4:mpiprocs=2 -q long -v TOKEN",
                    "#PBS -N unread\n#BSUB -J theirs -n 1,3 -W 9 -e errors"
                })
        void sbatchAlsoReadsTheDirectivesOfOthers(String lines) throws IOException {
            compare("--job-name=mine; --time=5", lines, Map.of(), Outcome.SUCCEEDED);
        }

        @Test
        void variablesOutrankDirectives() throws IOException {
            compare(
                    "--time=5; --job-name=mine; --output=unused; --partition=short; --mem=100M",
                    "",
                    Map.of(
                            "SBATCH_TIMELIMIT",
                            "7",
                            "SBATCH_JOB_NAME",
                            "theirs",
                            "SBATCH_PARTITION",
                            "long",
                            "SBATCH_OUTPUT",
                            "history.log",
                            "SBATCH_ERROR",
                            "%x.err",
                            "SBATCH_INPUT",
                            "input.txt",
                            "SBATCH_OPEN_MODE",
                            "append"),
                    Outcome.SUCCEEDED);
        }

        @Test
        void theCallerOutranksVariables() {
            try (Scheduler cluster = Schedulers.builder(address)
                    .withTransport(submitter(Map.of("SBATCH_PARTITION", "whole", "SBATCH_OUTPUT", "unused")))
                    .withDirectory(directory)
                    .connect()) {
                Job job = cluster.submit(JobScripts.parse("#SBATCH -p short\necho $SLURM_JOB_PARTITION")
                        .spec()
                        .withQueue("long")
                        .withStdout(Path.of("mine")));
                job.await();
                assertThat(directory.resolve("mine")).hasContent("long");
                assertThat(directory.resolve("unused")).doesNotExist();
            }
        }

        @ParameterizedTest
        @ValueSource(strings = {"--error=history.log", "--time=5"})
        void slurmsMessagesAreInTheLog(String header) throws IOException {
            compare(header, "scancel $SLURM_JOB_ID; exec sleep 60", Map.of(), Outcome.CANCELLED);
        }

        @Test
        void aScriptThatSlurmKillsForMemorySaysSoInItsLogAndIsRetriedWithMore() {
            Job job = scheduler.submit(
                    JobScripts.parse("""
#SBATCH --mem=20M --acctg-freq=task=1
echo has $SLURM_MEM_PER_NODE
[ $JQSUB_ATTEMPT = 2 ] || { x=$(head -c 40000000 /dev/zero | tr '\\0' x); sleep 100; }
""").spec().withRetry(Retry.upTo(2).withMemoryFactor(10)));
            job.await();
            assertThat(job.attempts())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.OUT_OF_MEMORY, Outcome.SUCCEEDED);
            assertThat(job.stdout()).isEqualTo("has 200\n");
            assertThat(Transport.local()
                            .run(Command.of("sh", "-c", "cat slurm-*.out").in(directory.toString()))
                            .stdout())
                    .contains("has 20\n", "memory limit");
        }

        @Test
        void aScriptThatPrintsAnotherJobsMessagesIsNotJudgedByThem() {
            JobSpec spec = JobScripts.parse("#SBATCH -t 5\necho 'slurmstepd: error: Exceeded job memory limit'; exit 1")
                    .spec();
            assertThat(scheduler.submit(spec).await().outcome()).isEqualTo(Outcome.FAILED);
        }

        /** Slurm holds a requeued job back for two minutes, so this runs only with the longer series. */
        @Test
        @EnabledIfSystemProperty(named = "jqsub.twins", matches = "\\d\\d+")
        void aScriptThatIsRequeuedRunsAgain() {
            Job job = scheduler.submit(JobScripts.parse(
                            "#SBATCH -o log\necho run ${SLURM_RESTART_COUNT-0}; [ -n \"$SLURM_RESTART_COUNT\" ] || sleep 100")
                    .spec());
            until(() -> !job.stdout().isEmpty());
            String id = job.nativeId().orElseThrow();
            Transport.local().run(Command.of("scontrol", "requeue", id)).checkedStdout();
            until(() -> job.result().isPresent()
                    || Transport.local()
                            .run(Command.of("scontrol", "update", "JobId=" + id, "StartTime=now"))
                            .succeeded());
            assertThat(job.await().succeeded()).isTrue();
            assertThat(directory.resolve("log")).hasContent("run 1");
        }

        @Test
        void aLogIsAddedToWhereTheSiteSaysSo() throws IOException {
            Path scontrol = Files.writeString(
                    Files.createDirectory(directory.resolve("bin")).resolve("scontrol"),
                    "#!/bin/sh\necho 'JobFileAppend           = 1'\n");
            Files.setPosixFilePermissions(scontrol, PosixFilePermissions.fromString("rwxr-xr-x"));
            Path log = Files.writeString(directory.resolve("log"), "earlier\n");
            scheduler
                    .submit(JobScripts.parse("#SBATCH -o log --export=PATH=" + scontrol.getParent()
                                    + ":/usr/bin:/bin\necho later")
                            .spec())
                    .await();
            assertThat(log).hasContent("earlier\nlater\n");
        }

        @TestFactory
        Stream<DynamicTest> generatedHeaders() {
            return generated("--partition=short", """
                    -J fit.1 | --job-name=7up
                    --ntasks=3 | -N2 --ntasks-per-node=2 | -c 2 | --nodes=2-3 | --nodes=1-3:2 | -n2 -c2 | --mincpus=2 | --ntasks-per-node=3
                    --mem=1G | --mem-per-cpu=100
                    -t 5 | --time=0-0:30 | --time-min=5 --time=5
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
        void aWarningReachesTheShellAlone() {
            Job job = scheduler.submit(JobScripts.parse("""
        #!/bin/bash
        #SBATCH --time=1 --signal=B:USR1@58
        trap 'warned=1' USR1
        (until [ -e stop ]; do sleep 0.1; done) &
        until [ -n "$warned" ]; do wait; done
        touch stop; wait $!; echo "the child ended with $?"
        """).spec());
            job.await();
            assertThat(job.stdout()).isEqualTo("the child ended with 0\n");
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

    /** Over SSH the submitter is the remote login. */
    @Nested
    @OnRealScheduler({"slurm", "sge", "ssh"})
    class OverSsh {
        @ParameterizedTest
        @CsvSource(delimiter = '|', textBlock = """
        slurm | #SBATCH -J far --array=1-2 -o %x.%A.%a | far.ID.2
        sge   | #$ -N far -t 1-2 -cwd -S /bin/bash     | far.oID.2
        """)
        void aScriptLeavesItsOwnLogs(String dialect, String header, String log) throws IOException {
            OnEachBackEnd remote = new OnEachBackEnd(dialect + "+ssh://testbed") {};
            remote.open();
            try {
                Job job = remote.scheduler.submit(
                        JobScripts.parse(header + "\necho $(whoami) $PWD $1 $SLURM_ARRAY_TASK_ID$SGE_TASK_ID")
                                .withArguments("a b")
                                .spec());
                assertThat(job.await().succeeded()).isTrue();
                String printed = "tester " + remote.directory + " a b 2\n";
                assertThat(job.tasks().jobs().get(1).stdout()).isEqualTo(printed);
                assertThat(remote.directory.resolve(
                                log.replace("ID", job.nativeId().orElseThrow())))
                        .hasContent(printed);
            } finally {
                remote.close();
            }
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
                    "qstat -j $JOB_ID | grep -E '^(hard resource|parallel env|job_name|restart|shell_list)' | tr -s ' ,' '\\n' | sort");
        }

        @ParameterizedTest
        @ValueSource(
                strings = {
                    "-cwd; -S /bin/bash",
                    "-S /bin/bash; -o HERE/logs; -e HERE/logs/; -N fetch; -v TOKEN,OWN=1; -l s_rt=600",
                    "-cwd; -V; -S /bin/bash; -j y; -o history.log; -i input.txt; -l h_vmem=1G",
                    "-cwd; -l h_rt=600,s_rt=300; -o logs; -e logs",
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

        @ParameterizedTest
        @ValueSource(strings = {"-ac a=b -dc a", "-sc a=b -dc a"})
        void aScriptThatEmptiesItsContextStillShowsItsToken(String options) {
            Job job = scheduler.submit(JobScripts.parse("#$ -cwd " + options + "\nqstat -j $JOB_ID | grep ^context")
                    .spec());
            job.await();
            assertThat(job.stdout()).containsPattern("context: +jqsub=\\w+\n");
        }

        @Test
        void theExitCode99RunsAScriptAgain() throws IOException {
            compare("-cwd; -S /bin/bash", "[ -e again ] || { touch again; exit 99; }", Map.of(), Outcome.SUCCEEDED);
        }

        @Test
        void aScriptHasWhatItsLoginShellHasDefined() throws IOException {
            // No option moves the home directory, so a stand-in for bash logs in there, once.
            Files.writeString(
                    directory.resolve(".bash_profile"),
                    "echo welcome; private=1; enter() { echo in $private; }; PATH=$PATH:/more\n");
            Path bash = Files.writeString(
                    directory.resolve("bash"),
                    "#!/bin/sh\n[ -z \"$INSIDE\" ] || exec /bin/bash \"$@\"\nINSIDE=1 HOME=" + directory
                            + " exec /bin/bash -l \"$@\"\n");
            Files.setPosixFilePermissions(bash, PosixFilePermissions.fromString("rwxr-xr-x"));
            compare("-cwd; -S " + bash, "enter", Map.of(), Outcome.SUCCEEDED);
        }

        @Test
        @OnRealScheduler("tcsh")
        void aScriptForTcshRunsInIt() {
            Job job = scheduler.submit(JobScripts.parse("#$ -cwd -S /bin/tcsh\nset a = (x y)\necho $a[2] $SHELL\n")
                    .spec());
            job.await();
            assertThat(job.stdout()).endsWith("y /bin/tcsh\n");
        }

        @Test
        void aScriptWithoutTheFolderForItsLogDoesNotRun() {
            Job job = scheduler.submit(
                    JobScripts.parse("#$ -cwd -o missing/log\ntrue").spec());
            assertThat(job.await().explanation()).contains("missing/log");
            assertThat(directory.resolve("missing")).doesNotExist();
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
        private String dialect = address;

        OnPbs(String dialect) {
            super(
                    dialect,
                    "#PBS",
                    "id=$(qsub $1) && echo $id && while qstat $id 2>/dev/null | grep -q ' [QREHBW] '; do sleep 1; done",
                    "cat $PBS_NODEFILE");
        }

        @Override
        JobScript read(Path script) {
            return JobScripts.read(script, dialect);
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
                    "-j oe; -V",
                    "-o logs; -e logs",
                    "-o history.log; -e history.log; -j oe",
                    "-N 7up; -S /bin/sh; -j oe; -o missing/log"
                })
        void aScriptDoesWhatQsubMakesItDo(String header) throws IOException {
            compare(header);
        }

        @ParameterizedTest
        @ValueSource(
                strings = {"-l nodes=1:ppn=4; -o logs; -c n", "-l walltime=600,pvmem=1gb; -j oe; -o out.$PBS_JOBID"})
        void aScriptThatWasTakenForTheOtherDialectsIsStillAtHome(String header) throws IOException {
            dialect = address.equals("torque") ? "pbspro" : "torque";
            compare(header);
        }

        @Test
        void aLogArrivesInAFolderThatTheScriptMakes() throws IOException {
            compare(
                    "-o logs/out; -e new/err",
                    "cd HERE; rm -r logs; mkdir logs new; echo more",
                    Map.of(),
                    Outcome.SUCCEEDED);
        }

        @Test
        void theMessageOfALimitIsReportedAndTheScriptIsRetried() {
            Job job = scheduler.submit(
                    JobScripts.parse("#PBS -l walltime=3 -e errors\n[ $JQSUB_ATTEMPT = 2 ] || sleep 200")
                            .spec()
                            .withRetry(Retry.upTo(2).withTimeFactor(20)));
            job.await();
            assertThat(job.attempts())
                    .extracting(JobResult::outcome)
                    .containsExactly(Outcome.TIMED_OUT, Outcome.SUCCEEDED);
            String message = "=>> PBS: job killed: walltime";
            assertThat(job.attempts().get(0).explanation()).contains(message);
            // Torque may kill the wrapper before there is a message to pass on.
            if (!address.equals("torque")) {
                assertThat(directory.resolve("errors")).content().contains(message);
            }
        }

        @Test
        void aScriptWithoutItsDirectorySaysSo() {
            JobSpec spec = JobScripts.parse("#PBS -N lost\ntrue").spec().withDirectory(Path.of("missing"));
            assertThat(scheduler.submit(spec).await().explanation()).contains("cannot enter the directory");
            assertThat(directory.resolve("missing")).doesNotExist();
        }

        @TestFactory
        Stream<DynamicTest> generatedHeaders() {
            return generated("-m n", """
        -N fit.1 | -N a+b | -N _x
        -l walltime=600 | -l cput=100,walltime=0:10:0
        -o logs | -o history.log | -o HERE/logs/
        -e logs | -e /dev/null | -j oe | -j eo
        -V | -v TOKEN | -v A=1,B=2 | -V -v TOKEN
        -A mine | -p 5 | -r y | -r n | -W umask=027 | -S /bin/bash | -c n | -l nice=5
        """ + (address.equals("torque") ? """
        -l nodes=1:ppn=2 | -l ncpus=2 | -l nodes=1:ppn=3,mem=200mb | -l pvmem=1gb | -n | -l file=1gb
        -t 4 | -t 1-2%1 | -d HERE/logs | -w HERE/logs | -F "a b"
        """ : """
        -l nodes=1:ppn=2 | -l ncpus=2 | -l select=2:ncpus=2:mpiprocs=2 | -l select=1:mem=200mb -l place=excl | -l select=1:ncpus=2+1:ncpus=1
        -P climate | -R e | -R oe | -k oed | -W sandbox=HOME
        """));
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
                strings = {
                    "-t 3,5",
                    "-t 0-1; -o logs; -e logs",
                    "-t 1-2; -o /dev/null; -e errors",
                    "-d HERE/logs; -o $PBS_JOBNAME.$PBS_JOBID",
                    "-o out; -d HERE/logs; -F \"a b\"",
                    "-w HERE/logs; -o out"
                })
        void arraysAndDirectoriesAreAsUnderQsub(String header) throws IOException {
            compare(header);
        }
    }
}
