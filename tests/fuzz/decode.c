/* Decodes and prints any bytes as the record of a planned probe, which the first byte chooses. */
#include "query/output/hits.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/plan.h"

static const char *const of_values[] = {
	"pointers *node node->grid node->callback",
	"pointers node->name:string words:string[2] $comm node->next->next->label",
	"pointers node->bytes:u8[4] node->label[0]:char node->whole:b3@2/32",
	"scalars $params",
	"frame:9 $vars",
	"through $params",
	NULL,
};
static const char *const of_traced[] = {
	"readable *packet phase flag text",
	"arithmetic $params",
	"narrow $params",
	"addresses $params",
	"by_value pair",
	NULL,
};
static const struct {
	const char *index;
	const char *const *definitions;
} builds[] = {
	{ "x86_64", of_values }, { "i386", of_values },	 { "s390x", of_values },
	{ "traced", of_traced }, { "plain", of_traced },
};

struct target {
	struct indexes indexes;
	struct question question;
	struct addresses addresses;
	struct plan plan;
};

static void prepare(struct target *target, size_t build)
{
	struct question *question = &target->question;

	indexes_of_release(&target->indexes, builds[build].index);
	question_begin(question, &target->indexes, &TRACE_OPTIONS);
	addresses_as_linked(&target->addresses, question);
	for (const char *const *definition = builds[build].definitions; *definition; definition++)
		require(plan_define(question, *definition, &target->plan));
	require(plan_probes(question, NULL, "g", build % 2, &target->plan));
	vec_each (probe, &target->plan.probes) {
		uint32_t offsets[MAX_ARGUMENTS + 1] = { 0 };

		for (uint32_t i = 0; i < probe->line.fields.count; i++)
			offsets[i + 1] = offsets[i] + fetch_size(probe->line.fields.at[i].fetch,
								 target->indexes.word);
		probe_lay_out(question, probe, offsets);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct target targets[COUNT_OF(builds)];
	static FILE *out;

	if (!out) {
		require((out = fopen("/dev/null", "w")));
		for (size_t i = 0; i < COUNT_OF(builds); i++)
			prepare(&targets[i], i);
	}
	if (size < 2)
		return 0;

	struct target *target = &targets[*data % COUNT_OF(builds)];
	const struct trace_probe *probe =
		&target->plan.probes.at[*data / COUNT_OF(builds) % target->plan.probes.count];

	/* The engine passes no record that lacks a field, so short input is repeated. */
	size_t length = size - 1 < probe->size ? probe->size : size - 1;
	uint8_t *bytes = malloc(length);
	struct bytes record = { bytes, length };
	CLEANUP(arena_free) struct arena arena;

	arena_init(&arena);
	require(bytes);
	for (size_t i = 0; i < length; i++)
		bytes[i] = data[1 + i % (size - 1)];
	for (uint32_t i = 0; i < probe->sites.count && !probe->counts_only; i++) {
		struct hit hit = {
			.site = probe->sites.at[i],
			.position = &probe->sites.at[i]->position,
			.task = record_text(record, &probe->task, 0,
					    target->indexes.arch->big_endian),
			.values =
				site_decode(probe->sites.at[i], record, &target->addresses, &arena),
		};

		require(hit.values.items.count == hit.site->arguments.count);
		hit_print(out, &hit);
		hit_print_object(out, &hit, &arena);
	}
	free(bytes);
	return 0;
}
