#!/usr/bin/env bats
# For a sanitized build: seeded damage that no checksum catches. ROUNDS makes the run longer.
# shellcheck disable=SC2016

load ../helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	gcc -O2 -mno-red-zone "${FIXTURE_FLAGS[@]}" -o program "$FIXTURES"/values/{values,other,start}.c
	export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
}

# survives 'STATUS...' COMMAND...: 2 is never among them, as a usage error reads no file.
survives() {
	run timeout -v 60 "${@:2}"
	[[ " $1 " == *" $status "* ]] || {
		echo "round $round: ${*:2}: status $status"
		tail -n 40 <<<"$output"
		return 1
	}
}

# ask INDEX 'STATUS...'
ask() {
	survives "$2 1" probedex -i "$1" -s "$FIXTURES/values" --batch definitions
	survives "$2" probedex -i "$1" -v --range --externs -V '*'
	survives "$2" probedex -i "$1" --json --trace -V '*'
	survives "$2" probedex -i "$1" --trace -n -a 'pointers $vars *node head' --where 'node != NULL'
	survives "$2" probedex -i "$1" --sql "$(printf 'SELECT * FROM %s;' subprograms inline_instances lines variables variable_locations)"
	survives "$2" probedex -i "$1" --type thing --type node --type colour
	survives "$2" probedex -i "$1" --addr inlines+0x20 --addr head+0
}

@test "a usage error and a crash are not survival" {
	round=0
	run -1 survives '0 1 3' probedex --no-such-option
	run -1 survives '0 1 3' bash -c 'kill -SEGV $$'
}

@test "an index with wrong records gives an answer or an error" {
	probedex-index -q -o good program
	"$TOP/tests/values/cases.py" list | awk 'NR < 30 || NR % 8 == 0' >definitions
	# Each question has an answer before the damage, but for the definitions that are refused.
	round=none
	ask good 0
	for ((round = 0; round < ${ROUNDS:-40}; round++)); do
		cp good bad
		"$BUILD/tests/fuzz/spoil" bad "$round"
		ask bad '0 1 3'
	done
}

@test "wrong DWARF gives an index or an error" {
	for ((round = 0; round < ${ROUNDS:-40}; round++)); do
		python3 - "$round" <<-'END'
			import random, re, subprocess, sys
			random.seed(sys.argv[1])
			sections = re.findall(r"(?:\.debug_\w+|\.symtab) +\w+ +\w+ (\w+) (\w+)", subprocess.getoutput("readelf -SW program"))
			start, size = (int(field, 16) for field in random.choice(sections))
			image = bytearray(open("program", "rb").read())
			for _ in range(random.randint(1, 6)):
			    image[start + random.randrange(size)] = random.randrange(256)
			open("bad", "wb").write(image)
		END
		survives '0 1' probedex-index -q -o index bad
		[ "$status" = 1 ] || survives 0 probedex -i index --check
	done
}
