# Starts a JVM that fits. Arguments: the driver's java, the MiB that the job asked for or 0, and the JVM's own arguments.
java=$1 mib=$2
shift 2
[ -x "$java" ] || java=${JAVA_HOME:+$JAVA_HOME/bin/}java
# Under an ASCII locale, a JVM would turn the other characters of its arguments and paths into question marks.
case $(locale charmap 2>/dev/null) in ANSI_X3.4-1968 | US-ASCII) export LC_ALL=C.UTF-8 ;; esac
heap=$((mib * 4 / 5 - 64))
# A limit on address space, such as h_vmem, also counts what the JVM only reserves.
space=$(ulimit -v)
if [ "$space" != unlimited ]; then
    export MALLOC_ARENA_MAX=2
    space=$((space / 1024))
    room=$(((space - 640) * 5 / 6))
    [ $mib -gt 0 ] && [ $heap -lt $room ] || heap=$room mib=1
    set -- -XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=$((space < 2048 ? 48 : 128))m "$@"
fi
[ $mib = 0 ] || set -- -Xmx$((heap < 16 ? 16 : heap))m "$@"
exec "${JQSUB_JAVA:-$java}" "$@"
