package io.github.jqsub.pbs;

import io.github.jqsub.testkit.OnRealScheduler;

@OnRealScheduler("pbspro")
class PbsProConformanceTest extends PbsConformance {
    PbsProConformanceTest() {
        super("pbspro");
    }
}
