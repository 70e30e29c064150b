#!/usr/bin/env bats
# Several indexes answer as one index of their objects would, and a module's last index wins.
# shellcheck disable=SC2016,SC2154

load fixture

# widget DIRECTORY NAME PADDING: the module, whose members `id` and `level` are at 8 * PADDING, and its index.
widget() {
	mkdir -p "$1"
	gcc "${CODE_FLAGS[@]}" -r "-DNAME=$2" "-DPADDING=$3" -o "$1/$2.ko" "$FIXTURES/widget/module.c"
	probedex-index -q -o "$1.db" "$1/$2.ko"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	widget old widget 1
	widget new widget 3
	probedex-index -q -o kernel.db "$VMLINUX"
	probedex-index -q -o whole.db "$VMLINUX" old/widget.ko "$BUILT/two.ko"
}

@test "a cast finds a type of a module's own index" {
	prints 'p:probe/vfs_read vfs_read+0 id=+24(%di):s32 level=+24(%si):s16' \
		probedex -i kernel.db -i new.db -D 'vfs_read ((struct widget *)%di)->id ((gauge_t *)%si)->level'
	refuses 1 'no type union widget' probedex -i kernel.db -i new.db -D 'vfs_read ((union widget *)%di)->id'
}

@test "a struct that a module only declares is the kernel's" {
	prints 'p:probe/widget_turn widget:widget_turn+0 position=+0(%dx):s64 count=+44(%dx):s32' \
		probedex -i kernel.db -i new.db -D 'widget_turn file->position ((struct file *)%dx)->count'
}

@test "a type that two modules define is taken only if they agree" {
	widget same gadget 3
	widget other gadget 2
	prints 'p:probe/tick tick+0 id=+24(%di):s32' probedex -i kernel.db -i new.db -i same.db -D 'tick ((struct widget *)%di)->id'
	refuses 1 'define widget differently' probedex -i kernel.db -i new.db -i other.db -D 'tick ((struct widget *)%di)->id'
	prints 'p:probe/gadget_turn gadget:gadget_turn+0 id=+16(%di):s32' \
		probedex -i kernel.db -i new.db -i other.db -D 'gadget_turn ((struct widget *)%di)->id'
}

@test "every command answers as if the earlier index of a module were not there" {
	local question words
	for question in '-D|widget_turn turns widget_total widget->id' '-D|two_xmit widget_total' '-D|tick @widget_total' \
		'-D|widget_*' '-V|widget_turn|--externs' '-m|widget|-F' '--callers|consume' '--complete|function=widget' \
		'--addr|widget_turn+0' "--sql|SELECT name FROM subprograms WHERE name LIKE 'widget%'"; do
		IFS='|' read -ra words <<<"$question"
		run -0 probedex -i "$INDEX" -i new.db "${words[@]}"
		right=$output
		run -0 probedex -i "$INDEX" -i old.db -i new.db "${words[@]}"
		assert_equal "$output" "$right"
		run -0 probedex -i old.db -i new.db -i "$INDEX" "${words[@]}"
		assert_equal "$(sort <<<"$output")" "$(sort <<<"$right")"
	done
	prints "$(probedex -i new.db --type widget)" probedex -i kernel.db -i old.db -i new.db --type widget
	prints 'p:probe/tick tick+0 id=+24(%di):s32' probedex -i kernel.db -i old.db -i new.db -D 'tick ((struct widget *)%di)->id'
}

@test "the kernel's own index of a module wins or loses by its place" {
	prints 'p:probe/widget_turn widget:widget_turn+0 id=+24(%di):s32 widget_total=@widget_total:s32' \
		probedex -i whole.db -i new.db -D 'widget_turn widget->id widget_total'
	refuses 1 'no function widget_dropped' probedex -i whole.db -i new.db -D widget_dropped
	prints widget_turn probedex -i whole.db -i new.db --complete function=widget
	prints 'p:probe/widget_turn widget:widget_turn+0 id=+8(%di):s32' probedex -i new.db -i whole.db -D 'widget_turn widget->id'
	refuses 1 'two builds of the module widget' probedex -i whole.db -i new.db -D 'tick ((struct widget *)%di)->id'
	refuses 1 'two builds of the module widget' probedex -i whole.db -i new.db -D 'tick ((gauge_t *)%di)->level'
	prints 'p:probe/tick tick+0 id=+8(%di):s32' probedex -i whole.db -i old.db -D 'tick ((struct widget *)%di)->id'
}
