package io.github.jqsub;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ImportsTest {
    private static final String ROOT = "io.github.jqsub";
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(ROOT);
    private static final List<List<String>> LAYERS = List.of(
            List.of(""),
            List.of(".engine", ".local"),
            List.of(".script"),
            List.of(".spi.script"),
            List.of(".spi", ".nfs", ".process"),
            List.of(".site", ".transport"),
            List.of(".text", ".shell", ".call", ".view"),
            List.of(".api"),
            List.of(".spi.variables", ".format"));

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
