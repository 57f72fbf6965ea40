package io.github.jqsub.pbs;

import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;

@OnRealScheduler("pbspro")
class RealPbsProTest extends OnCluster {
    RealPbsProTest() throws IOException {
        super("pbspro");
    }
}
