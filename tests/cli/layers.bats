#!/usr/bin/env bats
# The shape of query/ that docs/architecture.md describes.

load ../helpers

FOLDERS=(syntax store sites term types scope expr show filter kprobe bpf events target tracefs discovery
	library compare decode plan engine trace tally flow explain oops sql extension export fetch output cli)

@test "each folder includes only those before it" {
	cd "$TOP/query"
	assert_equal "$(printf '%s/\n' "${FOLDERS[@]}" | sort)" "$(printf '%s\n' */)"
	for ((i = 0; i + 1 < ${#FOLDERS[@]}; i++)); do
		later=$(IFS='|' && echo "${FOLDERS[*]:i+1}")
		assert_equal "$(grep -rE "#include \"query/($later)/" "${FOLDERS[i]}")" ''
	done
}

@test "no files call each other in a circle" {
	need nm tsort
	cd "$TOP"
	find query/*/ -name '*.c' | sed "s|\(.*\)\.c|$BUILD/\1.o|" | xargs nm -A -g | awk '
		{ sub(/:.*/, "", $1) }
		$(NF - 1) == "U" { users[$NF] = users[$NF] " " $1; next }
		$(NF - 1) == "T" { home[$NF] = $1 }
		END {
			for (name in home)
				for (i = split(users[name], files, " "); i; i--)
					print files[i], home[name]
		}' >"$BATS_TEST_TMPDIR/calls"
	[ -s "$BATS_TEST_TMPDIR/calls" ]
	tsort "$BATS_TEST_TMPDIR/calls" >/dev/null
}
