#!/bin/sh
# One sample of the study: analyse.sh SAMPLE RESULT. It counts how often each number occurs.
set -eu
echo "Reading $1"
sort -n "$1" | uniq -c | gzip >"$2"
echo "Wrote $2"
