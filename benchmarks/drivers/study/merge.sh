#!/bin/sh
# The last step of the study: merge.sh RESULT... It writes the sum of all samples' numbers to the file "total".
set -eu
gzip -dc "$@" | awk '{ sum += $1 * $2 } END { printf "%.0f\n", sum }' >total
