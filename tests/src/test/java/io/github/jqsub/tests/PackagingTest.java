package io.github.jqsub.tests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Throwables;
import io.github.jqsub.Schedulers;
import io.github.jqsub.api.JavaPath;
import io.github.jqsub.api.Job;
import io.github.jqsub.api.JobContext;
import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.Scheduler;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs whose classes are not in plain jars side by side. */
@Timeout(120)
class PackagingTest {
    @TempDir
    Path directory;

    /** Sees the service files of one adapter alone, as a shaded jar does in which they were not merged. */
    private static final class Unmerged extends URLClassLoader {
        Unmerged(String leftOut) throws IOException {
            super(urls(leftOut), ClassLoader.getPlatformClassLoader());
        }

        private static URL[] urls(String leftOut) throws IOException {
            List<URL> urls = new ArrayList<>();
            for (String entry : JavaPath.of(PackagingTest.class).classPath()) {
                if (!entry.contains(leftOut)) {
                    urls.add(Path.of(entry).toUri().toURL());
                }
            }
            return urls.toArray(URL[]::new);
        }

        @Override
        public Enumeration<URL> findResources(String name) throws IOException {
            List<URL> found = Collections.list(super.findResources(name));
            found.removeIf(
                    url -> url.getPath().contains("adapters-") && !url.getPath().contains("adapters-lsf"));
            return Collections.enumeration(found);
        }

        String refusal(String type, String method, String argument) {
            try {
                loadClass("io.github.jqsub." + type)
                        .getMethod(method, String.class)
                        .invoke(null, argument);
                return "";
            } catch (ReflectiveOperationException e) {
                return String.valueOf(Throwables.getRootCause(e).getMessage());
            }
        }
    }

    @Test
    void aShadedJarIsToldThatItsServiceFilesWereNotMerged() throws IOException {
        try (Unmerged jar = new Unmerged("adapters-htcondor")) {
            assertThat(List.of(
                            jar.refusal("Schedulers", "builder", "slurm"),
                            jar.refusal("Schedulers", "builder", "torque"),
                            jar.refusal("Schedulers", "site", "hydra"),
                            jar.refusal("JobScripts", "parse", "#!/bin/sh\n#SBATCH -n 2\ntrue\n")))
                    .allSatisfy(message -> assertThat(message)
                            .contains("META-INF/services", "not merged", "ServicesResourceTransformer")
                            .doesNotContain("needs the dependency", "adapters-lsf", "adapters-htcondor"));
            assertThat(jar.refusal("Schedulers", "builder", "htcondor"))
                    .isEqualTo("The scheduler htcondor needs the dependency io.github.jqsub:jqsub-adapters-htcondor");
            assertThat(jar.refusal("Schedulers", "builder", "lsf")).isEmpty();
        }
        assertThatThrownBy(() -> Schedulers.site("nowhere")).hasMessageNotContaining("META-INF");
    }

    @Test
    void soIsOneThatCannotRecogniseTheJobInWhichItRuns() throws Exception {
        PrintStream err = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try (Unmerged jar = new Unmerged("adapters-htcondor")) {
            jar.loadClass(JobContext.class.getName())
                    .getMethod("of", Map.class)
                    .invoke(null, Map.of("SLURM_JOB_ID", "7"));
        } finally {
            System.setErr(err);
        }
        assertThat(log.toString(UTF_8)).contains("jqsub-adapters-slurm", "not merged");
    }

    /** Is packed as a program's own class. */
    public static final class Application {
        public static void main(String[] args) {
            System.out.println(Library.greeting());
        }
    }

    /** Is packed in a jar of its own. */
    public static final class Library {
        public static String greeting() {
            return "hello from a nested jar";
        }
    }

    private static String fileOf(Class<?> type) {
        return type.getName().replace('.', '/') + ".class";
    }

    private static byte[] bytesOf(Class<?> type) throws IOException {
        return com.google.common.io.Resources.toByteArray(type.getResource("/" + fileOf(type)));
    }

    private static byte[] jar(Map<String, byte[]> entries) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JarOutputStream out = new JarOutputStream(bytes)) {
            for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
                out.putNextEntry(new ZipEntry(entry.getKey()));
                out.write(entry.getValue());
            }
        }
        return bytes.toByteArray();
    }

    /** Loads the application, and names its entries in the form that a launcher of nested jars uses. */
    private Class<?> launched(String form) throws IOException {
        Path outer = Files.write(
                directory.resolve("my app+.jar"),
                jar(Map.of(
                        "BOOT-INF/classes/" + fileOf(Application.class),
                        bytesOf(Application.class),
                        "BOOT-INF/lib/library.jar",
                        jar(Map.of(fileOf(Library.class), bytesOf(Library.class))))));
        String start = form.replace("JAR", outer.toUri().getRawPath());
        URL classes =
                new URL("jar", "", start + (form.startsWith("nested") ? "BOOT-INF/classes/!/" : "BOOT-INF/classes!/"));
        URL library = new URL("jar", "", start + "BOOT-INF/lib/library.jar!/");
        URL resource = new URL("jar", "", classes.getFile() + fileOf(Application.class));
        byte[] application = bytesOf(Application.class);
        return new URLClassLoader(new URL[0], ClassLoader.getPlatformClassLoader()) {
            final Class<?> main = defineClass(Application.class.getName(), application, 0, application.length);

            @Override
            public URL[] getURLs() {
                return new URL[] {classes, library};
            }

            @Override
            public URL getResource(String name) {
                return resource;
            }
        }.main;
    }

    @ParameterizedTest
    @ValueSource(strings = {"nested:JAR/!", "file:JAR!/"})
    void aClassInASpringBootJarRunsAsAJob(String form) throws IOException {
        Class<?> main = launched(form);
        for (String unpacked : JavaPath.of(main).classPath()) {
            Files.delete(
                    Path.of(unpacked)); // As a cleaner of temporary files would, under a program that runs for weeks.
        }
        try (Scheduler local =
                Schedulers.builder("local").withDirectory(directory).connect()) {
            Job job = local.submit(JobSpec.java(main));
            assertThat(job.await().succeeded()).as("%s", job.result()).isTrue();
            assertThat(job.stdout()).isEqualTo("hello from a nested jar\n");
        }
    }

    @Test
    void aClassInAnotherKindOfArchiveIsNotToldToBeCompiled() throws IOException {
        Class<?> main = launched("vfs:JAR/");
        assertThatThrownBy(() -> JobSpec.java(main))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("vfs:", "Unpack")
                .hasMessageNotContaining("ompile");
    }
}
