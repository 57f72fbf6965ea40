# Succeeds if a thread died of an OutOfMemoryError, by the error output $1 from byte $2 on.
jq_java_oom() {
    [ -f "$1" ] && tail -c +$(($2 + 1)) "$1" | tail -c 200000 | awk '
        /^Exception(:| in thread)/ { uncaught = 1 }
        uncaught && /^(Exception(:| in thread ".*")|Caused by:) java\.lang\.OutOfMemoryError/ { found = 1 }
        END { exit !found }'
}
