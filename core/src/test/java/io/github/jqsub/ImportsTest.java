package io.github.jqsub;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import io.github.jqsub.engine.Engine;
import io.github.jqsub.host.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

class ImportsTest {
    private static final String ROOT = "io.github.jqsub";
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(ROOT);
    private static final List<List<String>> LAYERS = List.of(
            List.of(""),
            List.of(".engine", ".local"),
            List.of(".engine.staging"),
            List.of(".engine.pool", ".engine.rerun"),
            List.of(".engine.submit"),
            List.of(".engine.files"),
            List.of(".engine.track"),
            List.of(".engine.state"),
            List.of(".engine.plan"),
            List.of(".engine.launch"),
            List.of(".engine.spool"),
            List.of(".engine.base"),
            List.of(".script"),
            List.of(".spi.script", ".spi.inprocess"),
            List.of(".spi", ".nfs", ".process", ".view"),
            List.of(".site", ".transport"),
            List.of(".text", ".shell", ".call"),
            List.of(".api"),
            List.of(".spi.variables", ".format", ".host"));

    @Test
    void importsRunOneWay() {
        List<String> notBelow = new ArrayList<>();
        for (List<String> layer : LAYERS) {
            layer.forEach(name -> notBelow.add(ROOT + name));
            for (String name : layer) {
                String[] forbidden = notBelow.stream()
                        .filter(other -> !other.equals(ROOT + name))
                        .toArray(String[]::new);
                noClasses()
                        .that()
                        .resideInAPackage(ROOT + name)
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(forbidden)
                        .check(CORE);
            }
        }
        assertThat(CORE).allMatch(type -> notBelow.contains(type.getPackageName()));
    }

    @Test
    void noCycleOutsideTheApiHasMoreThanTenClasses() {
        MutableGraph<String> uses =
                GraphBuilder.directed().allowsSelfLoops(true).build();
        CORE.forEach(type -> type.getDirectDependenciesFromSelf().stream()
                .map(dependency -> dependency.getTargetClass().getBaseComponentType())
                .filter(target -> target.getPackageName().startsWith(ROOT)
                        && !target.getPackageName().equals(ROOT + ".api"))
                .forEach(target -> uses.putEdge(file(type), file(target))));
        for (String type : uses.nodes()) {
            assertThat(Set.copyOf(Sets.intersection(
                            Graphs.reachableNodes(uses, type), Graphs.reachableNodes(Graphs.transpose(uses), type))))
                    .hasSizeLessThanOrEqualTo(10);
        }
    }

    private static String file(JavaClass type) {
        return type.getName().replaceAll("\\$.*", "");
    }

    @Test
    void noPackageOfTheEngineHasMoreThanTwentyFiveClasses() {
        assertThat(CORE.stream()
                        .filter(type ->
                                type.isTopLevelClass() && type.getPackageName().startsWith(ROOT + ".engine"))
                        .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting())))
                .isNotEmpty()
                .allSatisfy((name, classes) -> assertThat(classes).as(name).isLessThanOrEqualTo(25));
    }

    @Test
    void noPartReachesThroughTheEngine() {
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".engine..")
                .and()
                .doNotBelongToAnyOf(Engine.class)
                .and()
                .doNotHaveSimpleName("Look")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*\\.(Engine|Wiring)")
                .check(CORE);
    }

    @Test
    void aJobsStateIsPrivate() {
        ArchRuleDefinition.fields()
                .that()
                .areDeclaredInClassesThat()
                .resideInAPackage(ROOT + ".engine.state")
                .and()
                .areNotStatic()
                .should()
                .bePrivate()
                .check(CORE);
    }

    @Test
    void whatUsersMustHearGoesThroughLog() {
        assertThat(CORE.stream()
                        .filter(type -> !type.isEquivalentTo(Log.class))
                        .flatMap(type -> type.getMethodCallsFromSelf().stream())
                        .filter(call -> call.getTargetOwner().isEquivalentTo(Logger.class)
                                && call.getName().matches("info|warn|error"))
                        .map(Object::toString))
                .as("calls that should use Log, which also reaches a program without a logging provider")
                .isEmpty();
    }

    @Test
    void anExecutorsJobLoadsNoLibrary() {
        noClasses()
                .that()
                .resideInAPackage(ROOT + ".call")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("com.google..", "org.slf4j..")
                .check(CORE);
    }
}
