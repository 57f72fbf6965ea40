# By itself, dash exits with 126 for a missing program if any directory on the path is closed to the user.
# This text holds no single quote, as it is pasted into one.
jq_exec() {
    if [ "${1##*/}" = "$1" ] && ! command -v -- "$1" >/dev/null; then
        printf "jqsub: %s: not found on the PATH of %s\n" "$1" "$JQSUB_HOST" >&2
        exit 127
    fi
    exec "$@"
}
