package io.github.jqsub.site;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.jqsub.api.Memory;
import io.github.jqsub.api.NodeKind;
import io.github.jqsub.api.QueueInfo;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.assertj.core.util.introspection.FieldSupport;
import org.junit.jupiter.api.Test;

class SiteFieldsTest {
    private static final QueueInfo QUEUE = QueueInfo.named("a.q")
            .withDefault(true)
            .withWholeNodes(true)
            .withAccess(QueueInfo.Access.ON_REQUEST)
            .withMaxWallTime(Duration.ofHours(2))
            .withDefaultWallTime(Duration.ofHours(1))
            .withMaxCpuTime(Duration.ofHours(3))
            .withMaxMemory(Memory.gib(9))
            .withMaxMemoryPerCpu(Memory.gib(3))
            .withDefaultMemoryPerCpu(Memory.gib(2))
            .reservedAbove(Memory.gib(1))
            .withMaxCpus(8)
            .withMaxTasks(7)
            .withMaxNodes(6)
            .withMinNodes(2)
            .withFreeCpus(5)
            .withNodes(List.of(
                    NodeKind.of(2, 4, Memory.gib(8)).withGpus(2, "x y").withGpus(1, ""),
                    new NodeKind(1, 2, Optional.empty(), Map.of())))
            .withHostGroups(List.of("@g"))
            .withAccounts(List.of("p", "q"))
            .withDirectives(List.of("-x 1"));

    private static final Site SITE = Site.discovered("d", List.of(QUEUE, QueueInfo.named("plain")))
            .withName("n=1")
            .withDiscoveredQueues()
            .withAllocationUnit(4, Optional.of(Memory.gib(1)))
            .withStorage(new StorageArea("s 1", "/a b", true, false))
            .withDirective("-y 2")
            .omitting(Setting.MAIL)
            .withLauncher("run it", "")
            .withPrefix("env", "A=b c")
            .withProperty("k=1", "v=2")
            .withAccount("p")
            .withSetup("a=1", "b\nc")
            .withEnvironment(Map.of("V", "x=y"))
            .withRules((site, spec, placement) -> placement)
            .withLayout(request -> request)
            .withPolicy((spec, queue) -> QueuePolicy.Terms.of(queue));

    @Test
    void everySettingOfASiteComesBack() {
        // A new setting fails here until it has a value above, and then until it is stored.
        Object plainQueue = fieldsOf(QueueInfo.named("other"));
        // The file is not stored, since it only tells a plan where the site came from.
        assertDiffersEverywhere(SITE.with(f -> f.file = Path.of("lab")).f, Site.of("", "").f);
        assertDiffersEverywhere(fieldsOf(QUEUE), plainQueue);

        Site stored = Site.fromFields(SITE.toFields(List.of(SITE)), List.of(SITE), Optional.empty());
        assertThat(stored.f).usingRecursiveComparison().isEqualTo(SITE.f);
    }

    private static Object fieldsOf(QueueInfo queue) {
        return FieldSupport.EXTRACTION.fieldValue("f", Object.class, queue);
    }

    private static void assertDiffersEverywhere(Object full, Object plain) {
        for (Field field : full.getClass().getDeclaredFields()) {
            assertThat(FieldSupport.EXTRACTION.fieldValue(field.getName(), Object.class, full))
                    .as(field.getName())
                    .isNotEqualTo(FieldSupport.EXTRACTION.fieldValue(field.getName(), Object.class, plain));
        }
    }
}
