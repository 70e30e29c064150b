# shellcheck shell=dash
# What the scripts that run in a guest share. Each check prints "ok" or "not ok".

T=/sys/kernel/tracing

px() {
	probedex -i index "$@"
}

same() {
	if [ "$2" = "$3" ]; then
		echo "ok $1"
	else
		printf 'not ok %s\nexpected: %s\nactual: %s\n' "$1" "$3" "$2"
	fi
}

has() {
	case $2 in
	*"$3"*) echo "ok $1" ;;
	*) printf 'not ok %s\nexpected to find: %s\nin: %s\n' "$1" "$3" "$2" ;;
	esac
}

# fails NAME STATUS TEXT COMMAND...
fails() {
	local name="$1" status="$2" text="$3" said
	shift 3
	said=$("$@" 2>&1)
	same "$name: status" "$?" "$status"
	has "$name: message" "$said" "$text"
}

# Runs a command with the group `probe` enabled, and leaves the hits of its name in /tmp/hits.
record() {
	echo >$T/trace
	echo 1 >$T/events/probe/enable
	"$@" >/dev/null 2>&1
	echo 0 >$T/events/probe/enable
	grep "^ *$1-" $T/trace >/tmp/hits
}

# The fields of an event's hits, one hit a line.
hits() {
	sed -n "s/.* $1: ([^)]*) *//p" /tmp/hits
}

events() {
	cat $T/kprobe_events
}

# Of the lines of --trace.
values() {
	cut -d' ' -f5-
}
