/* Every kind of record comes back as it was written, and is refused when it is cut short. */
#include "tests/unit/unit.h"

#include "tests/unit/sample.h"

enum { SAMPLES = 400 };

/* These compare `a` with `b`. */
#define SAME(field) check(aliases, a->field == b->field)
#define SAME_TEXT(field) check(aliases, same_text(a->field, b->field))
#define SAME_BYTES(field) check(aliases, bytes_equal(a->field, b->field))
#define COUNT(vec) same_count(aliases, a->vec.count, b->vec.count)

static uint32_t same_count(const char *aliases, uint32_t written, uint32_t read)
{
	check(aliases, written == read);
	return written;
}

static void compare_bindings(const char *aliases, const struct binding *a, const struct binding *b)
{
	SAME(variable);
	SAME(everywhere);
	for (uint32_t i = 0; i < COUNT(locations); i++) {
		SAME(locations.at[i].start.address);
		SAME(locations.at[i].start.view);
		SAME(locations.at[i].end.address);
		SAME(locations.at[i].end.view);
		SAME_BYTES(locations.at[i].expression);
	}
}

static void compare_scopes(const char *aliases, const struct scope *a, const struct scope *b)
{
	SAME(kind);
	SAME(depth);
	SAME(parent);
	SAME(instance);
	SAME(function);
	SAME(unit);
	SAME(block);
	SAME(call_file);
	SAME(call_line);
	SAME(first_binding);
	SAME(bindings);
	for (uint32_t i = 0; i < COUNT(ranges); i++) {
		SAME(ranges.at[i].start);
		SAME(ranges.at[i].end);
	}
	for (uint32_t i = 0; i < COUNT(entries); i++) {
		SAME(entries.at[i].address);
		SAME(entries.at[i].view);
	}
}

static void compare_bodies(const char *aliases, const struct body *a, const struct body *b)
{
	for (uint32_t i = 0; i < COUNT(scopes); i++)
		compare_scopes(aliases, &a->scopes.at[i], &b->scopes.at[i]);
	for (uint32_t i = 0; i < COUNT(bindings); i++)
		compare_bindings(aliases, &a->bindings.at[i], &b->bindings.at[i]);
	compare_bindings(aliases, &a->frame_base, &b->frame_base);
	for (uint32_t i = 0; i < COUNT(rows); i++) {
		SAME(rows.at[i].address);
		SAME(rows.at[i].view);
		SAME(rows.at[i].file);
		SAME(rows.at[i].line);
		SAME(rows.at[i].flags);
	}
	for (uint32_t i = 0; i < COUNT(frame_rules); i++) {
		SAME(frame_rules.at[i].address);
		SAME(frame_rules.at[i].reg);
		SAME(frame_rules.at[i].offset);
	}
}

static void compare_variable(const char *aliases, const struct variable *a,
			     const struct variable *b)
{
	SAME_TEXT(name);
	SAME(flags);
	SAME(type);
	SAME(line);
	SAME(block);
	SAME_BYTES(location);
}

static void compare_alias_groups(const char *aliases, const struct aliases *a,
				 const struct aliases *b)
{
	SAME(address);
	SAME(body);
	for (uint32_t i = 0; i < COUNT(symbols); i++) {
		SAME(symbols.at[i].name_number);
		SAME(symbols.at[i].size);
		SAME(symbols.at[i].flags);
		SAME(symbols.at[i].local_entry);
	}
}

static void compare_types(const char *aliases, const struct type *a, const struct type *b)
{
	SAME(kind);
	SAME(encoding);
	SAME(target);
	SAME(size);
	SAME_TEXT(name);
	for (uint32_t i = 0; i < COUNT(members); i++) {
		SAME_TEXT(members.at[i].name);
		SAME(members.at[i].type);
		SAME(members.at[i].bit_size);
		SAME(members.at[i].value);
	}
	for (uint32_t i = 0; i < COUNT(definitions); i++) {
		SAME(definitions.at[i].type);
		for (uint32_t j = 0; j < COUNT(definitions.at[i].units); j++)
			SAME(definitions.at[i].units.at[j]);
	}
}

static void compare_objects(const char *aliases, const struct object *a, const struct object *b)
{
	SAME_TEXT(name);
	SAME_BYTES(build_id);
	SAME(flags);
	SAME(base);
	SAME(units);
	SAME(bodies);
	SAME(inline_instances);
	SAME(symbols);
	for (uint32_t i = 0; i < COUNT(sections); i++) {
		SAME_TEXT(sections.at[i].name);
		SAME(sections.at[i].flags);
		SAME(sections.at[i].address);
		SAME(sections.at[i].size);
	}
}

static void compare_macros(const char *aliases, const struct macro *a, const struct macro *b)
{
	SAME_TEXT(name);
	SAME(kind);
	SAME(size);
	SAME(flags);
	SAME(value);
	SAME(header);
	SAME(order);
	if (a->text)
		SAME_TEXT(text);
	if (a->takes)
		SAME_TEXT(takes);
}

static void compare_type_details(const char *aliases, const struct type_detail *a,
				 const struct type_detail *b)
{
	SAME(flags);
	SAME(alignment);
	SAME(underlying);
	for (uint32_t i = 0; i < COUNT(members); i++) {
		SAME(members.at[i].member);
		SAME(members.at[i].alignment);
	}
	for (uint32_t i = 0; i < COUNT(places); i++) {
		SAME(places.at[i].path);
		SAME(places.at[i].line);
	}
}

static void compare_object_details(const char *aliases, const struct object_detail *a,
				   const struct object_detail *b)
{
	SAME_TEXT(compiler);
	SAME(flags);
	SAME(elf_type);
	SAME(elf_flags);
	SAME(entry);
	for (uint32_t i = 0; i < COUNT(sections); i++) {
		SAME(sections.at[i].order);
		SAME(sections.at[i].type);
		SAME(sections.at[i].flags);
		SAME(sections.at[i].alignment);
	}
	for (uint32_t i = 0; i < COUNT(loose_symbols); i++) {
		SAME_TEXT(loose_symbols.at[i].name);
		SAME(loose_symbols.at[i].value);
		SAME(loose_symbols.at[i].size);
		SAME(loose_symbols.at[i].info);
	}
	for (uint32_t i = 0; i < COUNT(weak_symbols); i++)
		SAME(weak_symbols.at[i]);
	for (uint32_t i = 0; i < COUNT(types); i++)
		SAME(types.at[i]);
	for (uint32_t i = 0; i < COUNT(header_globals); i++)
		SAME(header_globals.at[i]);
}

static void compare_unwind_pages(const char *aliases, const struct unwind_page *a,
				 const struct unwind_page *b)
{
	for (uint32_t i = 0; i < COUNT(starts); i++) {
		SAME_TEXT(starts.at[i].augmentation);
		SAME(starts.at[i].code_alignment);
		SAME(starts.at[i].data_alignment);
		SAME(starts.at[i].return_register);
		SAME_BYTES(starts.at[i].instructions);
	}
	for (uint32_t i = 0; i < COUNT(entries); i++) {
		SAME(entries.at[i].address);
		SAME(entries.at[i].size);
		SAME(entries.at[i].start);
		SAME_BYTES(entries.at[i].instructions);
	}
}

static void compare_tracepoints(const char *aliases, const struct tracepoints *a,
				const struct tracepoints *b)
{
	for (uint32_t i = 0; i < COUNT(events); i++) {
		SAME_TEXT(events.at[i].name);
		SAME_TEXT(events.at[i].system);
		SAME_TEXT(events.at[i].class);
		for (uint32_t j = 0; j < COUNT(events.at[i].dynamic); j++) {
			SAME_TEXT(events.at[i].dynamic.at[j].name);
			SAME_TEXT(events.at[i].dynamic.at[j].element);
		}
	}
	for (uint32_t i = 0; i < COUNT(system_calls); i++) {
		SAME_TEXT(system_calls.at[i].name);
		SAME(system_calls.at[i].number);
	}
}

static void compare(const char *aliases, enum stream stream, const union sample *a,
		    const union sample *b)
{
	switch (stream) {
	case STREAM_BODIES:
		compare_bodies(aliases, &a->body, &b->body);
		break;
	case STREAM_UNITS:
		SAME(unit.flags);
		SAME(unit.file);
		for (uint32_t i = 0; i < COUNT(unit.globals); i++)
			compare_variable(aliases, &a->unit.globals.at[i], &b->unit.globals.at[i]);
		break;
	case STREAM_SYMBOLS:
		for (uint32_t i = 0; i < COUNT(alias_groups); i++)
			compare_alias_groups(aliases, &a->alias_groups.at[i],
					     &b->alias_groups.at[i]);
		break;
	case STREAM_NOKPROBE:
		for (uint32_t i = 0; i < COUNT(nokprobe_ranges); i++) {
			SAME(nokprobe_ranges.at[i].start);
			SAME(nokprobe_ranges.at[i].end);
			SAME(nokprobe_ranges.at[i].reason);
		}
		break;
	case STREAM_FUNCTIONS:
		for (uint32_t i = 0; i < COUNT(declarations); i++) {
			SAME(declarations.at[i].name);
			SAME(declarations.at[i].file);
			SAME(declarations.at[i].line);
		}
		break;
	case STREAM_LOCALS:
		SAME(locals.return_type);
		for (uint32_t i = 0; i < COUNT(locals.variables); i++)
			compare_variable(aliases, &a->locals.variables.at[i],
					 &b->locals.variables.at[i]);
		break;
	case STREAM_TEXTS:
		SAME_BYTES(source);
		break;
	case STREAM_STATEMENTS:
		SAME(excerpts.lines);
		for (uint32_t i = 0; i < COUNT(excerpts.list); i++) {
			SAME(excerpts.list.at[i].gap);
			SAME_TEXT(excerpts.list.at[i].text);
		}
		break;
	case STREAM_TYPES:
		compare_types(aliases, &a->type, &b->type);
		break;
	case STREAM_FILES:
		SAME_TEXT(file.path);
		for (uint32_t i = 0; i < COUNT(file.uses); i++) {
			SAME(file.uses.at[i].body);
			SAME(file.uses.at[i].first_line);
			SAME(file.uses.at[i].last_line);
		}
		break;
	case STREAM_NAMES:
		for (uint32_t i = 0; i < COUNT(names); i++) {
			SAME_TEXT(names.at[i].text);
			for (unsigned kind = 0; kind < NAME_KINDS; kind++)
				for (uint32_t j = 0; j < COUNT(names.at[i].refs[kind]); j++)
					SAME(names.at[i].refs[kind].at[j]);
		}
		break;
	case STREAM_OBJECTS:
		compare_objects(aliases, &a->object, &b->object);
		break;
	case STREAM_ENUMERATORS:
		SAME(enum_bucket.hashes);
		for (uint32_t i = 0; i < COUNT(enum_bucket.types); i++)
			SAME(enum_bucket.types.at[i]);
		break;
	case STREAM_ENUM_UNITS:
		for (uint32_t i = 0; i < COUNT(enum_units); i++)
			SAME(enum_units.at[i]);
		break;
	case STREAM_MACROS:
		for (uint32_t i = 0; i < COUNT(macro_page); i++)
			compare_macros(aliases, &a->macro_page.at[i], &b->macro_page.at[i]);
		break;
	case STREAM_LOCAL_ENUMS:
		for (uint32_t i = 0; i < COUNT(local_enums); i++)
			SAME(local_enums.at[i]);
		break;
	case STREAM_DOUBTS:
		for (uint32_t i = 0; i < COUNT(doubts); i++) {
			SAME(doubts.at[i].address);
			SAME(doubts.at[i].view);
			SAME(doubts.at[i].lead_in);
		}
		break;
	case STREAM_CALLS:
		for (uint32_t i = 0; i < COUNT(call_page.callees); i++)
			SAME(call_page.callees.at[i]);
		for (uint32_t i = 0; i < COUNT(call_page.calls); i++) {
			SAME(call_page.calls.at[i].address);
			SAME(call_page.calls.at[i].callee);
			SAME(call_page.calls.at[i].tail);
		}
		break;
	case STREAM_TYPE_DETAILS:
		for (uint32_t i = 0; i < COUNT(type_details); i++)
			compare_type_details(aliases, &a->type_details.at[i],
					     &b->type_details.at[i]);
		break;
	case STREAM_FUNCTION_DETAILS:
		for (uint32_t i = 0; i < COUNT(function_details); i++) {
			SAME(function_details.at[i].flags);
			for (uint32_t j = 0; j < COUNT(function_details.at[i].depths); j++)
				SAME(function_details.at[i].depths.at[j]);
		}
		break;
	case STREAM_OBJECT_DETAILS:
		compare_object_details(aliases, &a->object_detail, &b->object_detail);
		break;
	case STREAM_LABELS:
		for (uint32_t i = 0; i < COUNT(labels); i++) {
			SAME(labels.at[i].function);
			SAME(labels.at[i].line);
			SAME_TEXT(labels.at[i].name);
		}
		break;
	case STREAM_HAZARDS:
		for (uint32_t i = 0; i < COUNT(hazards); i++)
			SAME(hazards.at[i]);
		break;
	case STREAM_TRACEPOINTS:
		compare_tracepoints(aliases, &a->tracepoints, &b->tracepoints);
		break;
	case STREAM_UNWIND:
		compare_unwind_pages(aliases, &a->unwind_page, &b->unwind_page);
		break;
	default:
		check(aliases, stream == STREAM_BUILD);
		SAME_TEXT(build.release);
		SAME_TEXT(build.arch);
		SAME(build.capabilities);
		SAME(build.objects);
		SAME(build.functions);
		SAME(build.types);
		SAME(build.files);
		SAME(build.name_pages);
	}
}

static struct block parse(struct plain_block plain, struct arena *arena)
{
	struct block block;

	check("a written block", block_parse(plain.key, plain.bytes, arena, &block));
	return block;
}

/* Writing stores into what is written, so the expected value is made anew from its seed. */
static void records_round_trip(void **state)
{
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++) {
		struct block block = parse(sample_block(stream, 0, SAMPLES, *state), *state);

		assert_int_equal(block.records, SAMPLES);
		for (uint32_t seed = 0; seed < SAMPLES; seed++) {
			const char *aliases =
				arena_printf(*state, "stream %d, seed %u", stream, seed);
			union sample written = sample_make(stream, seed, *state), read;
			struct record record;

			block_record(&block, seed, &record);
			check(aliases, sample_decode(stream, record, *state, &read));
			compare(aliases, stream, &written, &read);
		}
	}
}

static void a_cut_column_is_damage(void **state)
{
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++) {
		struct block block = parse(sample_block(stream, 0, 40, *state), *state);

		for (uint32_t i = 0; i < block.records * block.columns; i++) {
			uint32_t seed = i / block.columns, column = i % block.columns;
			const char *aliases = arena_printf(*state, "stream %d, seed %u, column %u",
							   stream, seed, column);
			struct record record;
			union sample read;

			block_record(&block, seed, &record);
			if (record.column[column].left--)
				check(aliases, !sample_decode(stream, record, *state, &read));
		}
	}
}

/* Ends a draft's only record, and reads it. */
static bool read_back(enum stream stream, struct draft *draft, struct arena *arena,
		      union sample *read)
{
	struct record record;

	draft_end_record(draft, key_make(stream, 1));

	struct block block = parse(draft_finish(draft, arena), arena);

	block_record(&block, 0, &record);
	return sample_decode(stream, record, arena, read);
}

static void fields_of_a_later_release_are_ignored(void **state)
{
	union sample written = sample_make(STREAM_UNITS, 1, *state), read;
	struct draft draft;

	draft_init(&draft, *state, CODEC_COLUMNS + 1);
	code_unit(&(struct codec){ .out = &draft }, &written.unit);
	for (unsigned c = 0; c < draft.columns; c++)
		put_text(&draft.column[c], "more");
	assert_true(read_back(STREAM_UNITS, &draft, *state, &read));
	compare("with more fields", STREAM_UNITS, &written, &read);
}

static void names_have_a_longest(void **state)
{
	for (int length = MAX_NAME; length <= MAX_NAME + 1; length++) {
		struct name name = { .text = arena_printf(*state, "%0*d", length, 0) };
		struct draft draft;
		union sample read;

		draft_init(&draft, *state, CODEC_COLUMNS);
		name_encode(&(struct name_writer){ .draft = &draft }, &name);
		assert_int_equal(read_back(STREAM_NAMES, &draft, *state, &read),
				 length == MAX_NAME);
	}
}

/* Each view up to the last that a location names is a point, and points are limited. */
static void a_body_that_fits_can_be_read(void **state)
{
	struct arena scratch;
	struct scope scope = { .kind = SCOPE_FUNCTION, .bindings = 1 };
	struct body body = { 0 };

	arena_init(&scratch);
	DEFER(arena_free, &scratch);
	vec_push(*state, &scope.ranges, (struct range){ 0, 64 });
	vec_push(*state, &scope.entries, (struct view_address){ 0, 0 });
	vec_push(*state, &body.scopes, scope);
	vec_make(*state, &body.bindings, 1);
	for (uint64_t address = 0; address <= MAX_BODY_ITEMS / MAX_VIEW; address++) {
		struct draft draft;
		union sample read;

		vec_push(
			*state, &body.bindings.at->locations,
			(struct location){ .start = { address, 0 }, .end = { address, MAX_VIEW } });
		if (address && !body_fits(&body))
			break;
		draft_init(&draft, *state, BODY_COLUMNS);
		body_encode(&body, &draft, &scratch);
		assert_true(read_back(STREAM_BODIES, &draft, *state, &read));
		compare_bodies("late views", &body, &read.body);
	}
}

static void excerpts_must_lie_within_their_file(void **state)
{
	struct excerpts excerpts = { .lines = 6 };

	vec_push(*state, &excerpts.list, (struct excerpt){ 1, "{\n\n}" });
	vec_push(*state, &excerpts.list, (struct excerpt){ 1, "#endif" });
	assert_true(excerpts_fit(&excerpts));
	excerpts.lines = 5;
	assert_false(excerpts_fit(&excerpts));
	excerpts.lines = MAX_SOURCE_LINES + 1;
	assert_false(excerpts_fit(&excerpts));
	excerpts.lines = 6;
	excerpts.list.at->gap = UINT32_MAX;
	assert_false(excerpts_fit(&excerpts));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(excerpts_must_lie_within_their_file),
		TEST(records_round_trip),
		TEST(a_cut_column_is_damage),
		TEST(fields_of_a_later_release_are_ignored),
		TEST(names_have_a_longest),
		TEST(a_body_that_fits_can_be_read),
	};

	return cmocka_run_group_tests_name("records", tests, NULL, NULL);
}
