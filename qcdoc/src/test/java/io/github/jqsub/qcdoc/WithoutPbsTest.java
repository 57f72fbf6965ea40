package io.github.jqsub.qcdoc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import io.github.jqsub.pbs.PbsPro;
import io.github.jqsub.qcdoc.controller.PbsHold;
import io.github.jqsub.qcdoc.controller.PbsHoldTest;
import io.github.jqsub.qcdoc.support.Sandbox;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Document;

/** Only the hold of {@link Qbatch} needs the PBS adapter, so users of other schedulers do not get it. */
@Timeout(120)
class WithoutPbsTest {
    /** A user's program, which the test starts on a class path without the adapter. */
    static final class User {
        public static void main(String[] args) {
            try (Scheduler scheduler = Schedulers.local()) {
                Job job = scheduler.submit(Protection.restartingWhenIdleFor(Duration.ofMinutes(5))
                        .withSysfs(Path.of("sys"))
                        .wrap(JobSpec.command("true")));
                System.out.println("protected: " + job.await().outcome());
            }
            JobSpec qbatch = QbatchJob.on("rack9", Path.of("user.qcsh")).build();
            System.out.println("built: " + qbatch.environment().get("QMACHINE"));

            Verdict broken = RecoveryController.builder(
                            LinuxNode.running(List.of("true"))
                                    .healthCommand("false")
                                    .build(),
                            LinuxNode.DEFAULT_LIMITS)
                    .maxPowerCycles(0)
                    .whenBroken(new PbsHold(System.getenv()))
                    .build()
                    .run();
            broken.history().forEach(step -> System.out.println(step.note()));
        }
    }

    private static Path location(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    @Test
    void theModuleBringsOnlyTheCore() throws Exception {
        Document pom = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new File("pom.xml"));
        String brought = "/project/dependencies/dependency[not(scope='test')]";

        assertThat(XPathFactory.newInstance()
                        .newXPath()
                        .evaluate("concat(count(" + brought + "), ' ', " + brought + "/artifactId)", pom))
                .isEqualTo("1 jqsub-core");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void allButTheHoldWorksAndTheHoldNamesTheDependency(@TempDir Path directory) throws Exception {
        Sandbox box = new Sandbox(directory);
        box.program("nvidia-smi", "echo No devices were found");
        PbsHoldTest.install(box, "pbs_version = 23.06.06", "1113.server Q rack9");
        ControllerJvm jvm = ControllerJvm.current();
        List<Path> classPath = new ArrayList<>(jvm.classPath());
        assertThat(classPath.remove(location(PbsPro.class)))
                .as("a program that has the adapter hands it to its controller")
                .isTrue();
        classPath.add(location(User.class));

        Process user = box.start(List.of(
                jvm.java().toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Joiner.on(':').join(classPath),
                User.class.getName()));

        assertThat(user.waitFor()).as(box.read("main.log")).isZero();
        assertThat(box.read("main.log"))
                .containsSubsequence(
                        "protected: SUCCEEDED",
                        "built: rack9",
                        "Not held",
                        "needs the dependency io.github.jqsub:jqsub-adapters-pbs")
                .containsOnlyOnce("jqsub-adapters-pbs");
        assertThat(box.read("held")).isEmpty();
    }
}
