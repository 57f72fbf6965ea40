# What bash knows before it runs a job's set-up lines and shell text. It holds no single quote, as it is pasted into one.
jq_failed() { jq_status=$?; printf "jqsub: this set-up line failed: %s\n" "$jq_line" >&2; exit $jq_status; }
command -v module >/dev/null || module() {
    unset -f module
    for jq_init in /etc/profile.d/*[lL]mod*.sh /etc/profile.d/*odules*.sh "${MODULESHOME-}/init/bash"; do
        [ ! -r "$jq_init" ] || . "$jq_init"
    done
    module "$@"
}
