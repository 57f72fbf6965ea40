package io.github.jqsub.pbs;

import io.github.jqsub.testkit.OnRealScheduler;
import java.io.IOException;

@OnRealScheduler("torque")
class RealTorqueTest extends OnCluster {
    RealTorqueTest() throws IOException {
        super("torque");
    }
}
