package io.github.jqsub.pbs;

import io.github.jqsub.testkit.OnRealScheduler;

@OnRealScheduler("torque")
class TorqueConformanceTest extends PbsConformance {
    TorqueConformanceTest() {
        super("torque");
    }
}
