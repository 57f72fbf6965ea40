package io.github.jqsub.call;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowingFileTest {
    @ParameterizedTest
    @CsvSource({
        "lustre, true",
        "gpfs, true",
        "beegfs, true",
        "fuse.glusterfs, true",
        "nfs4, false",
        "ext4, false",
        "apfs, false"
    })
    void onlySharedFileSystemsThatKeepClosedFilesAreForced(String type, boolean isForced) {
        assertThat(GrowingFile.mustForce(type)).isEqualTo(isForced);
    }
}
