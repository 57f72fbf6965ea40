# shellcheck shell=sh
# ssh runs this with a question when it has no terminal, as does the ssh of a jump host.
# If such a program fails, ssh sends an empty password, which counts as a failed login. So this one ends ssh instead.
[ -z "$JQSUB_ASKPASS" ] || ! "$JQSUB_ASKPASS" "$@" || exit 0

# The answers to these stay on this machine, and without one ssh tries its next key or says why it cannot go on.
[ -z "$SSH_ASKPASS_PROMPT" ] || exit 1
case $1 in 'Enter passphrase for'* | *'(yes/no'*) exit 1 ;; esac

printf 'Permission denied: there is no terminal on which to answer "%s"\n' "$1" >&2
kill $PPID
# ssh must not read the end of this output before the signal has taken effect.
sleep 1
kill -0 $PPID 2>/dev/null && kill -9 $PPID
exit 1
