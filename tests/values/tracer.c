/*
 * tracer INDEX SOURCE-DIRECTORY DEFINITIONS [RECORDS]
 *
 * Plans one trace of the definitions in each of three ways, and prints the lines for
 * kprobe_events. Given the records that records.py made for those, it prints their hits instead,
 * as JSON, and the definitions that were refused. Each of these lines starts with its way.
 */
#include "query/output/trace/hits.h"
#include "query/syntax/script.h"
#include "schema/base/text.h"
#include "tests/simulator/fetches.h"
#include "tests/unit/plan.h"

static const struct way {
	const char *name;
	uint32_t lacks;
} ways[] = {
	{ "new", 0 },
	{ "old", CAN_TYPE_SYMSTR | CAN_ARG_N_ON_RETURN },
};

static bool define_all(struct question *question, const char *path, const char *told_as,
		       struct plan *plan)
{
	struct script script = { 0 };
	DEFER(script_close, &script);

	if (!script_open(&script, path, NULL, question->error))
		return false;
	while (script_next(&script))
		if (!plan_define(question, script.text, plan) && told_as)
			printf("%s refused %.*s\n", told_as, (int)strcspn(script.text, "="),
			       script.text);
	return script_ok(&script, question->error);
}

static struct bytes from_hexadecimal(struct arena *arena, const char *text)
{
	size_t size = strlen(text) / 2;
	uint8_t *bytes = arena_alloc(arena, size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return (struct bytes){ bytes, size };
}

/* `line` has what follows "GROUP/e". */
static void print_hits(struct question *question, struct plan *plan, struct addresses *addresses,
		       char *line)
{
	struct trace_probe *probe = &plan->probes.at[strtoul(strsep(&line, " "), NULL, 10)];
	struct bytes record = from_hexadecimal(question->arena, strsep(&line, " "));
	uint32_t offsets[MAX_ARGUMENTS] = { 0 };

	if (probe->purpose != RECORDS_HITS)
		return;
	for (uint32_t i = 0; i < probe->line.fields.count; i++)
		offsets[i] = (uint32_t)strtoul(line, &line, 10);
	if (!probe->hits++)
		probe_lay_out(question, probe,
			      line_format(&probe->line, offsets, question->indexes->word,
					  question->arena));

	struct hit hit = { .site = probe->site,
			   .position = &probe->site->position,
			   .unsure = probe->site->probe->site.unsure,
			   .task = record_text(record, &probe->task,
					       question->indexes->arch->big_endian),
			   .values = site_decode(probe->site, record, addresses, question->arena) };

	printf("%s ", probe->line.group);
	hit_print_object(stdout, &hit, question->arena);
}

static bool print_records(struct question *question, const struct way *way, struct plan *plan,
			  const char *path)
{
	const char *prefix = arena_join(question->arena, way->name, "/e");
	struct addresses addresses;
	struct script script = { 0 };
	DEFER(script_close, &script);

	addresses_as_linked(&addresses, question);
	DEFER(addresses_free, &addresses);
	if (!script_open(&script, path, NULL, question->error))
		return false;
	while (script_next(&script))
		if (starts_with(script.text, prefix))
			print_hits(question, plan, &addresses,
				   arena_strdup(question->arena, script.text + strlen(prefix)));
	return script_ok(&script, question->error) && question_intact(question);
}

static bool trace(struct question *question, const struct way *way, const char *definitions,
		  const char *records)
{
	struct plan plan = { 0 };

	if (!define_all(question, definitions, records ? way->name : NULL, &plan) ||
	    !plan_probes(question, NULL, way->name, &plan))
		return false;
	if (records)
		return print_records(question, way, &plan, records);
	vec_each (probe, &plan.probes)
		puts(kprobe_line_text(question->arena, &probe->line));
	return true;
}

int main(int argc, char **argv)
{
	struct indexes indexes;
	struct question question;

	indexes_init(&indexes);
	DEFER(indexes_free, &indexes);
	question_begin(&question, &indexes, &TRACE_OPTIONS);
	DEFER(question_end, &question);

	bool ok = argc > 3 ? indexes_add(&indexes, store_open(argv[1], question.error),
					 question.error)
			   : fail(question.error, ERROR_SYNTAX,
				  "usage: tracer INDEX SOURCE-DIRECTORY DEFINITIONS [RECORDS]");

	for (size_t i = 0; ok && i < COUNT_OF(ways); i++) {
		question_clear(&question);
		question.options.source_dir = argv[2];
		indexes.capabilities &= ~ways[i].lacks;
		ok = trace(&question, &ways[i], argv[3], argv[4]);
	}
	if (!ok)
		print_line(stderr, "tracer: %s", question.error->message);
	return !ok;
}
