# What bash knows before it runs a job's set-up lines and shell text. It holds no single quote, as it is pasted into one.
jq_failed() { jq_s=$?; printf "jqsub: this set-up line failed: %s\n" "$jq_line" >&2; exit $jq_s; }
command -v module >/dev/null || module() {
    unset -f module
    for jq_s in /etc/profile.d/*[lL]mod*.sh /etc/profile.d/*odules*.sh "${MODULESHOME-}/init/bash"; do
        [ ! -r "$jq_s" ] || . "$jq_s"
    done
    module "$@"
}
