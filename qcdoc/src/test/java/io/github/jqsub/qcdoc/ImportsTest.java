package io.github.jqsub.qcdoc;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The root package holds what users name. Its entry points stand above the inner packages, and its values and
 * interfaces are what those packages speak in.
 */
class ImportsTest {
    private static final String ROOT = "io.github.jqsub.qcdoc";
    private static final JavaClasses MODULE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(ROOT);

    /** Each may use only those after it. */
    private static final List<String> INNER = Stream.of("controller", "machine", "limits", "support")
            .map(name -> ROOT + "." + name)
            .toList();

    private static final Set<Class<?>> ENTRY_POINTS = Set.of(
            Protection.class,
            ProtectCommand.class,
            Qbatch.class,
            QbatchJob.class,
            JobMain.class,
            LimitsCommand.class,
            ControllerJvm.class,
            RecoveryController.class,
            RecoveryController.Builder.class,
            LinuxNode.class,
            QcdocMachine.class,
            Sendmail.class);

    @Test
    void importsBetweenTheInnerPackagesRunOneWay() {
        for (int i = 1; i < INNER.size(); i++) {
            noClasses()
                    .that()
                    .resideInAPackage(INNER.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(INNER.subList(0, i).toArray(String[]::new))
                    .check(MODULE);
        }
        assertThat(MODULE).map(JavaClass::getPackageName).allMatch(name -> name.equals(ROOT) || INNER.contains(name));
    }

    @Test
    void noInnerPackageUsesAnEntryPoint() {
        assertThat(MODULE.stream()
                        .filter(type -> INNER.contains(type.getPackageName()))
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
                .isNotEmpty()
                .noneMatch(use -> ENTRY_POINTS.stream().anyMatch(use.getTargetClass()::isEquivalentTo));
    }

    @Test
    void onlyTheRootIsExported() {
        ModuleDescriptor module = ModuleFinder.of(Path.of("target/classes"))
                .find(ROOT)
                .orElseThrow()
                .descriptor();

        assertThat(module.exports()).map(ModuleDescriptor.Exports::source).containsExactly(ROOT);
    }

    /** Users' programs import these, and stored jobs and users' scripts start the first three by name. */
    @Test
    void thePublicClassesKeepTheirNames() {
        String names = """
                Protection Qbatch ErrorLimits ControllerJvm Counters DiagnosticFile Diagnostics Event Failure IdleWatch
                JobIdentity Judgement LinuxNode Machine MachineLostException Notifier QbatchJob QcdocMachine QueueHold
                RecoveryClock RecoveryController Sendmail Verdict""";

        assertThat(MODULE.stream()
                        .filter(type -> type.getPackageName().equals(ROOT) && type.isTopLevelClass())
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                        .map(JavaClass::getSimpleName))
                .containsExactlyInAnyOrder(names.split("\\s+"));
    }
}
