# shellcheck shell=bash
# A signed tree of indexes in ./tree, and a server for it.

make_key() {
	need minisign
	minisign -G -W -p "$1.pub" -s "$1.key" >/dev/null
}

publish() {
	"$TOP/scripts/package/probedex-publish" -q --key "${KEY:-own}.key" "$@"
}

# Sets URL. Add a manner of server.py to it, such as /plain.
serve() {
	need python3
	mkdir -p tree
	"$TOP/tests/cli/server.py" tree >requests 2>/dev/null 3>&- &
	SERVER=$!
	until [ -s requests ]; do sleep 0.05; done
	# shellcheck disable=SC2034
	URL=http://127.0.0.1:$(head -n 1 requests)
	export no_proxy=127.0.0.1
}

teardown() {
	[ -z "${SERVER:-}" ] || kill "$SERVER"
}

# requests PATTERN: how many there have been.
requests() {
	tail -n +2 requests | grep -c -- "$1" || true
}
