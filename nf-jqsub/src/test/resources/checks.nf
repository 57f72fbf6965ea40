// Prints lines that start with RESULT. Each is right only if tasks got their directives and ended with their true statuses.
params.cpus = 2
params.overrun = false

process COUNT {
    memory '100 MB'
    time '5m'
    input: val i
    output: path 'numbers'
    script: "seq $i >numbers"
}

process ADD {
    array 4
    cpus params.cpus
    memory '200 MB'
    time '10m'
    clusterOptions ''
    input: path numbers
    output: stdout
    script:
    """
    test "\$JQSUB_CPUS \$JQSUB_MEMORY_MIB \$JQSUB_WALL_SECONDS" = '$task.cpus 200 600'
    awk '{ sum += \$1 } END { print sum }' $numbers
    """
}

process FLAKY {
    memory '100 MB'
    errorStrategy { task.exitStatus == 3 ? 'retry' : 'terminate' }
    output: stdout
    script: task.attempt == 1 ? 'exit 3' : 'echo FLAKY passed'
}

process HUNGRY {
    memory '100 MB'
    errorStrategy { task.exitStatus == 137 ? 'retry' : 'terminate' }
    output: stdout
    script: task.attempt == 1 ? '{ head -c 300000000 /dev/zero; sleep 100; } | tail >/dev/null' : 'echo HUNGRY passed'
}

// Slurm counts whole minutes, so this is run only where jqsub keeps the time.
process SLOW {
    memory '100 MB'
    time { task.attempt == 1 ? '1s' : '5m' }
    errorStrategy { task.exitStatus == 140 ? 'retry' : 'terminate' }
    output: stdout
    when: params.overrun
    script: task.attempt == 1 ? 'sleep 100' : 'echo SLOW passed'
}

process IMPOSSIBLE {
    cpus 100000
    errorStrategy 'ignore'
    script: 'true'
}

workflow {
    IMPOSSIBLE()
    total = ADD(COUNT(Channel.of(1..10))).map { it.trim() as int }.sum()
    total.mix(FLAKY(), HUNGRY(), SLOW()).view { "RESULT ${it.toString().trim()}" }
}
