// Twenty tasks of two processes that go on until they are cancelled.
process LEFT {
    cpus 4
    memory '100 MB'
    input: val i
    script: "touch '$launchDir/started'; sleep 300"
}

process RIGHT {
    cpus 4
    memory '100 MB'
    input: val i
    script: "touch '$launchDir/started'; sleep 300"
}

workflow {
    LEFT(Channel.of(1..10))
    RIGHT(Channel.of(1..10))
}
