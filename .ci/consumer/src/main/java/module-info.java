module consumer {
    requires io.github.jqsub;
}
