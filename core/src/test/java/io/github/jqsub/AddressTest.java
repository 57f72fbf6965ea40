package io.github.jqsub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.jqsub.api.SchedulerException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    @Test
    void addressesAreReadAsPeopleTypeThem() {
        assertThat(Address.parse(" Slurm\n")).isEqualTo(new Address("slurm", Optional.empty(), OptionalInt.empty()));
        assertThat(Address.parse("sge+ssh://me@login.site:2222/"))
                .isEqualTo(new Address("sge", Optional.of("me@login.site"), OptionalInt.of(2222)));
        assertThat(Address.parse("auto+ssh://[::1]").destination()).contains("::1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "slurm+ssh://",
                "slurm://host",
                "slurm+ssh://host:0",
                "slurm+ssh://host/path",
                "slurm+ssh://a b",
                "local+ssh://host"
            })
    void aMalformedAddressIsShown(String address) {
        assertThatThrownBy(() -> Schedulers.builder(address))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining('"' + address + '"');
    }

    @ParameterizedTest
    @ValueSource(strings = {"-oProxyCommand=x", "-me@host", "me@-host", "a;b", "$(x)"})
    void aHostCannotBecomeAnOption(String host) {
        assertThatThrownBy(() -> Address.parse("slurm+ssh://" + host).open(List.of("false"), Duration.ZERO))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aMissingModuleIsNamed() {
        assertThatThrownBy(() -> Schedulers.connect("torque")).hasMessageContaining("jqsub-adapters-pbs");
        assertThatThrownBy(() -> Schedulers.connect("condor"))
                .hasMessageContaining("lsf")
                .hasMessageContaining("slurm");
        assertThatThrownBy(() -> Schedulers.connect("auto"))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContaining("No scheduler answers");
    }
}
