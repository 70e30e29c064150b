#!/usr/bin/env bats
# Whole traces on the simulated kernel. The expected values are those of tests/fixtures/replayed/work.c.
# shellcheck disable=SC2016

load ../cli/fixture

SOURCE=$FIXTURES/replayed

setup_file() {
	need gcc nm objcopy jq
	[ "$(uname -m)" = x86_64 ] || missing 'an x86-64 machine'
	"$TOP/tests/replay/prepare" "$BUILD" "$BATS_FILE_TMPDIR"
}

replay() {
	PROBEDEX_SYSROOT=$BATS_FILE_TMPDIR PROBEDEX_RECORDING=$BATS_FILE_TMPDIR/recording \
		"$BUILD/tests/replay/probedex" -i "${REPLAYED_INDEX:-$BATS_FILE_TMPDIR/index.db}" "$@"
}

# The values of each hit, on one line.
values() {
	replay -q --trace "$@" -- true | cut -d' ' -f5- | paste -sd';'
}

# ids FILTER [ARGUMENTS]: of the requests that pass it, which must not depend on how it is given.
ids() {
	local got
	got=$(values -a "submit id=request->id ${2:-} if $1" | grep -o 'id=[0-9]*' | cut -d= -f2 | paste -sd' ')
	assert_equal "$(values -a "submit id=request->id ${2:-}" --where "$1" | grep -o 'id=[0-9]*' | cut -d= -f2 | paste -sd' ')" "$got"
	echo "$got"
}

rows() {
	replay -q --json --trace "${@:2}" -- true | jq -c "select(.kind == \"tally\") | $1" | paste -sd' '
}

@test "hits have their values" {
	assert_equal "$(values -a 'submit request->kind request->port request->name request->parent->id if request->id > 3')" \
		'kind=READING port=22 name="kworker/0:1" id=(fault);kind=READING port=80 name=NULL id=4;kind=WRITING port=8080 name="alpha" id=1'
	assert_equal "$(values -a 'prepare%return request->id $retval if $retval')" 'id=3 retval=-22;id=5 retval=-2'
}

@test "a filter means the same whatever arguments are listed" {
	while IFS=';' read -r filter wanted; do
		for arguments in '' '$params' 'request->size request->name request->kind'; do
			assert_equal "$filter: $(ids "$filter" "$arguments")" "$filter: $wanted"
		done
	done <<-'END'
		request->size > 20;2 3 6
		20 < request->size && !(request->id == 3);2 6
		request->name == alpha;1 6
		request->name == kworker/0:1;4
		request->name ~ *.conf;2
		request->name == NULL;5
		request->kind == WRITING;2 3 6
		request->id == 1|2;3
		ntohs(request->port) == 80;1 3 5
		comm == work && $pid == pid && id < 3;1 2
	END
}

@test "an argument's name is its value as it is shown" {
	assert_equal "$(ids 'port > 100' 'request->port')" '2 6'
	assert_equal "$(ids 'text == "be"' 'text=request->name:text(2)')" 2
	assert_equal "$(values -a 'find%return id' --where '$retval < 0')" 'id=2;id=4;id=6'
}

@test "what has two meanings is refused, and what can never hold" {
	run -1 replay --trace -a submit --where 'cpu == 1' -- true
	assert_contains "$output" '$cpu'
	assert_equal "$(values -a 'submit request->id if cpu == 1')" 'id=2;id=4;id=6'
	assert_equal "$(values -a 'submit cpu' --where 'cpu == 1')" 'cpu=1;cpu=1;cpu=1'
	run -2 replay --trace -a 'check_size if !size == 10' -- true
	run -2 replay --trace -a 'check_size if size < 0' -- true
	run -2 replay --trace -a 'submit if request->size == 5000000000' -- true
}

@test "a name that another definition has as an argument is the variable" {
	assert_equal "$(values -a 'submit size=request->id' -a check_size --where 'size == 5 || size == 300' | tr -cd ';s')" ';s'
}

@test "a hit whose filter faults is counted as undecided" {
	run -0 replay --json --trace -a 'submit if request->parent->id == 1' -- true
	assert_equal "$(grep '^{' <<<"$output" | jq -c 'select(.kind == "summary") | [.hits, .undecided]')" '[2,2]'
}

# Requests 2 and 6 have request 1 as their parent, and 1 and 4 have none.
@test "a filter that can fault stays with BPF while the kernel hides its addresses" {
	cp -r "$BATS_FILE_TMPDIR"/{index.db,recording,proc,sys} .
	sed -i 's/^[0-9a-f]*/0000000000000000/' proc/kallsyms
	BATS_FILE_TMPDIR=$PWD run -0 replay --json --trace -a 'submit request->id sink if request->parent->id == 1' -- true
	assert_equal "$(grep '^{' <<<"$output" | jq -c 'select(.kind == "hit").values.id, select(.kind == "summary").undecided' | paste -sd' ')" '2 6 2'
}

@test "a tally counts and sums for each key, in the kernel or from records" {
	for option in --max-keys=100 --count=100; do
		assert_equal "$(rows '[.key.kind, .count, .sum]' -a submit --by 'request->kind' --sum 'request->size' $option)" \
			'["WRITING",3,5340] ["READING",3,30]'
		assert_equal "$(rows '[.key.name, .count]' -a submit --by 'request->name' --top 1 $option)" '["alpha",2]'
		assert_equal "$(rows '[.buckets[] | select(.count > 0) | .low]' -a check_size --hist size $option)" '[0,8,16,32,256,4096]'
	done
}

@test "keys beyond the limit are counted" {
	run -0 replay --json --trace -a submit --by 'request->id' --max-keys 4 -- true
	assert_equal "$(grep '^{' <<<"$output" | jq -c 'select(.kind == "summary") | [.hits, .overflowed]')" '[6,2]'
}

@test "a span carries its start's values, and takes a microsecond for each instruction" {
	local instructions
	instructions=$(objdump --disassemble=check_size "$BATS_FILE_TMPDIR/vmlinux" | awk '/^ +[0-9a-f]+:/ { n++ } /\tret/ { print n; exit }')
	assert_equal "$(replay -q --json --trace --from 'check_size size if size == 10' --to 'check_size%return' -- true |
		jq -c 'select(.kind == "hit") | .values | [.size, .duration]')" "[10,$((instructions * 1000))]"
}

@test "stacks are folded from the outside in" {
	assert_equal "$(replay -q --trace -a check_size --format folded -- true)" 'start;work;submit;prepare;check_size 6'
}

@test "probes that share events keep their own values" {
	assert_equal "$(values -a 'mark number')" "$(printf 'number=%s\n' {1..8}{0..4} | paste -sd';')"
	assert_equal "$(replay --trace -n -a 'mark number' | awk '/^p:/ { print $1 }' | sort -u | wc -l)" 1
}

@test "steps are the lines that ran" {
	run -0 replay -q --json --step 'prepare if request->id == 3 || request->id == 6' -- true
	assert_equal "$(jq -c 'select(.kind == "call") | .return.retval' <<<"$output" | paste -sd' ')" '-22 0'
	assert_equal "$(jq --argjson line "$(line_of 'sink = request->id' work.c)" \
		'select(.kind == "call") | any(.steps[]; .line == $line)' <<<"$output" | paste -sd' ')" 'false true'
}

@test "steps have their text from an index of statements" {
	mkdir statements
	cp -R "$BATS_FILE_TMPDIR"/{proc,sys,recording} statements/
	probedex-index -q --embed-statements "$SOURCE" -o statements/index.db "$BATS_FILE_TMPDIR/vmlinux"
	BATS_FILE_TMPDIR=$PWD/statements run -0 replay -q --step 'prepare if request->id == 6' -- true
	assert_contains "$output" "work.c:$(line_of 'sink = request->id' work.c)  sink = request->id"
}

why() {
	replay --why --rerun --from "$@" -- true
}

@test "--why gives the condition that decided, its operands, and the part that held" {
	prints "submit() failed with -ENOENT in prepare, at work.c:$(line_of 'if (!request->name)' work.c | head -n 1)
    if (!request->name)
    request->name = NULL
  called from submit
  Of 2 failures, this one of work/PID is the last that is not routine; -v lists the others." \
		eval "why submit | sed 's|work/[0-9]*|work/PID|'"
	prints "checks_all() failed with -EINVAL in checks_all, at work.c:$(line_of 'request->size != 10' work.c)
    if (request->id == 0 || request->size != 10 || request->kind == READING)
                            ^^^^^^^^^^^^^^^^^^^
    request->id = 2, request->size = 300, request->kind = WRITING" why checks_all
	assert_equal "$(replay --why EINVAL --rerun --json --from submit -- true |
		jq -c 'select(.kind == "decision") | [.function, .condition.text, .operands[].value]')" '["check_size","if (size > 1000)",5000]'
}

@test "--why is sure only of what was shown" {
	origin() { why "$1" --json | jq -r 'select(.kind == "failure") | "\(.origin) \(.certain)"'; }
	prints 'makes_its_own true' origin makes_its_own
	prints 'refuses true' origin prefers_first
	prints 'refuses_too false' origin reads_stored
	assert_contains "$(why reads_stored)" 'reads_stored then read that error from stored'
}

@test "--why says what more runs, or the source, would settle" {
	assert_contains "$(replay --why --rerun=1 --from makes_its_own -- true)" 'first seen in'
	assert_contains "$(replay --why --from submit -- true)" 'add --rerun'
	probedex-index -q -o plain.db "$BATS_FILE_TMPDIR/vmlinux"
	REPLAYED_INDEX=plain.db run -0 --separate-stderr replay --why EINVAL --rerun --from submit -- true
	assert_contains "${lines[0]}" 'first seen in check_size, at work.c:'
	assert_contains "$output" 'size = 5000'
	assert_contains "$output" '--embed-statements'
}

@test "a value is printed without a probe" {
	prints 'requests[1].parent->name = "alpha"' replay --print 'requests[1].parent->name'
}

@test "the exit status is the program's, and -o takes the hits" {
	run -7 replay --trace -a submit -o hits -- sh -c 'echo own; exit 7'
	assert_equal "$(wc -l <hits)" 6
	assert_contains "$output" own
	run -127 replay --trace -a submit -- ./nonesuch
	run -126 replay --trace -a submit -- ./hits
	assert_equal "$(values -a 'submit request->id' --count 2)" 'id=1;id=2'
}

@test "each write ends with a line, so that the program's own output splits no hit" {
	export -f replay
	export BUILD
	python3 - <<-'END'
		import socket, subprocess
		ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
		subprocess.run(["bash", "-c", "replay -q --json --trace --stack -a 'submit *request' -a 'prepare *request' -- true"], stdout=theirs, check=True)
		theirs.close()
		writes = list(iter(lambda: ours.recv(1 << 20), b""))
		assert sum(map(len, writes)) > 4096 and all(each.endswith(b"\n") for each in writes), writes
	END
}
