package io.github.jqsub.loadleveler;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.JobSpec;
import io.github.jqsub.api.ResourceRequest;
import io.github.jqsub.spi.NativeId;
import io.github.jqsub.spi.Submission;
import java.time.ZoneOffset;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;

class LoadLevelerProperties {
    @Property(seed = "1")
    void thePartitionIsTheSmallestThatHoldsTheTasks(
            @ForAll @IntRange(min = 1, max = 20_000) int tasks, @ForAll BlueGene.Mode mode) {
        JobSpec spec =
                JobSpec.command("x").withResources(ResourceRequest.mpi(tasks)).withOptions(BlueGene.mode(mode));
        int smallest = IntStream.concat(IntStream.of(32, 128), IntStream.iterate(512, size -> size + 512))
                .filter(size -> size * (mode == BlueGene.Mode.VN ? 2 : 1) >= tasks)
                .findFirst()
                .orElseThrow();
        assertThat(Rendered.at(Jubl.SITE, spec).keywords()).contains("bg_size = " + smallest);
    }

    @Provide
    Arbitrary<String> hosts() {
        return Arbitraries.of("meso-d", "c1a0303", "fe2.bgl.example.org", "n1.7.example.org");
    }

    @Property(seed = "2")
    void idsReadBack(
            @ForAll("hosts") String host,
            @ForAll @IntRange(min = 1) int number,
            @ForAll @IntRange(min = 1, max = 1000) int task) {
        for (NativeId id : List.of(NativeId.of(host + "." + number), NativeId.of(host + "." + number, task))) {
            assertThat(Ids.parse(Ids.format(id))).contains(id);
        }
    }

    @Property(seed = "3")
    void anyNameGivesOneInertKeyword(@ForAll String name) {
        Submission submission =
                Rendered.at(Rendered.ANYWHERE, JobSpec.command("x")).submission(name, 1, OptionalInt.empty(), false);
        assertThat(LoadLeveler.adapter().header(submission).get(0)).matches("# @ job_name = [A-Za-z][\\w.+-]*");
    }

    @Property(seed = "4")
    void anOddNameSpoilsNoOtherRow(@ForAll @Chars({'!', '\n', '=', '-', ' ', ':', '+', 'x', '\r'}) String name) {
        String listing = "fe.1.0!R!!0!u!c!!!n1!" + name + "\nfe.2.0!I!!0!u!c!!!!b\n";
        assertThat(Steps.read(listing, ZoneOffset.UTC))
                .extracting(Step::nativeState)
                .containsExactly("R", "I");
    }
}
