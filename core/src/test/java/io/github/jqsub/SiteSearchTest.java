package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerException;
import io.github.jqsub.site.Site;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SiteSearchTest {
    @TempDir
    Path home;

    private final Map<String, String> variables = new HashMap<>();

    private Path write(String name, String text) throws IOException {
        Path file = home.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private Optional<String> found(String address) {
        variables.put("HOME", home.toString());
        return SiteSearch.find(Address.parse(address), variables).map(Site::name);
    }

    @Test
    void aFileAppliesOnlyToTheAddressesThatItNames() throws IOException {
        assertThat(found("slurm")).isEmpty();
        write(
                ".config/jqsub/far.properties",
                "\uFEFFAddress = SLURM+ssh://me@Login.example.org/, slurm+ssh://far:2222\r\n");
        write(".config/jqsub/here.PROPERTIES", "address = slurm");
        write(".config/jqsub/other.properties", "address = sge\nbase = of-a-missing-module");
        write(".config/jqsub/.#here.properties", "address = slurm");
        write(".config/jqsub/here.properties~", "address = slurm");
        assertThat(found("slurm")).hasValue("here");
        assertThat(found("slurm+ssh://me@login.example.org")).hasValue("far");
        assertThat(found("slurm+ssh://far:2222")).hasValue("far");
        for (String other : List.of(
                "local",
                "slurm+ssh://far",
                "slurm+ssh://Me@login.example.org",
                "slurm+ssh://login.example.org",
                "lsf+ssh://far:2222")) {
            assertThat(found(other)).as(other).isEmpty();
        }
    }

    @Test
    void theVariablesChooseTheFileAndTheFolder() throws IOException {
        write(".config/jqsub/usual.properties", "address = slurm, slurm+ssh://far");
        write("xdg/jqsub/moved.properties", "address = slurm");
        variables.put("XDG_CONFIG_HOME", "xdg");
        assertThat(found("slurm")).hasValue("usual");
        variables.put("JQSUB_SITE", write("chosen", "address = slurm").toString());
        assertThat(found("slurm")).hasValue("chosen");
        assertThat(found("slurm+ssh://far")).hasValue("usual");
        variables.putAll(Map.of("JQSUB_SITE", "", "XDG_CONFIG_HOME", home + "/xdg"));
        assertThat(found("slurm")).hasValue("moved");
        variables.put("JQSUB_SITE", "none");
        assertThat(found("slurm")).isEmpty();
    }

    @Test
    void aFileThatCannotBeUsedIsNamed() throws IOException {
        variables.put("JQSUB_SITE", home + "/lab");
        assertThatThrownBy(() -> found("slurm")).hasMessageContainingAll("JQSUB_SITE", home + "/lab");
        for (Map.Entry<String, String> bad : Map.of(
                        "dialect = slurm", "names no address",
                        "address = slurm+ssh:/far", "must look like",
                        "address = auto", "must name its scheduler",
                        "address = slurm, sge", "runs slurm, not sge",
                        "address = slurm\nacount = x", "unknown key",
                        "address = slurm\naccount = a b", "account must be",
                        "address = slurm\nenv.PATH = /opt/bin:$PATH", "setup = export PATH=")
                .entrySet()) {
            write("lab", bad.getKey());
            assertThatThrownBy(() -> found("slurm"))
                    .isInstanceOf(SchedulerException.class)
                    .hasMessageContainingAll("JQSUB_SITE", home + "/lab", bad.getValue());
        }
        variables.clear();
        write(".config/jqsub/a.properties", "address = slurm");
        write(".config/jqsub/b.properties", "address = slurm");
        assertThatThrownBy(() -> found("slurm"))
                .hasMessageContainingAll("a.properties", "b.properties", "same address");
    }

    @Test
    void defaultsAreReadAndStoredAsWritten() throws IOException {
        Site read = Schedulers.site(write("lab", """
            address = slurm
            account = p1
            setup = module load gcc # the new one
            env.Token = a=b c$1
            Set-up = "$HOME/bin/prepare"
            """));
        for (Site site : List.of(read, Site.fromFields(read.toFields(List.of()), List.of(), Optional.empty()))) {
            assertThat(site.account()).hasValue("p1");
            assertThat(site.setup()).containsExactly("module load gcc # the new one", "\"$HOME/bin/prepare\"");
            assertThat(site.environment()).isEqualTo(Map.of("Token", "a=b c$1"));
        }
    }
}
