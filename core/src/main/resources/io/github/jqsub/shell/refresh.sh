# shellcheck shell=sh
# Empties what this machine's NFS client has cached about the directory $1 and the folders directly in it, and never fails.
# Opening a directory makes the client ask whether it has changed. NFS 3 tells that by its time, and so misses a second
# change within one tick of the server's clock. Setting the time makes the client list it anew, and the listing corrects
# the names that it holds as missing. Only the first entries are read, so that a large directory costs no more.
jq_refresh() {
    [ -e /proc/fs/nfsfs ] || return 0
    [ -e "$1/" ] || jq_refresh "${1%/*}"
    # shellcheck disable=SC2010,SC2012
    if df -t nfs -t nfs4 "$1/"; then
        ! df -t nfs "$1/" || touch -c "$1/"
        ls -1UApN "$1/" | head -n 500 | grep '/$' | while IFS= read -r jq_folder; do true <"$1/$jq_folder"; done
    fi >/dev/null 2>&1
    return 0
}
