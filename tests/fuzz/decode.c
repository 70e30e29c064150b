/* Decodes and prints any bytes as the record of a planned probe, which the first byte chooses. */
#include "query/output/trace/hits.h"
#include "tests/fuzz/fuzz.h"
#include "tests/simulator/fetches.h"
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

struct subject {
	struct indexes indexes;
	struct question question;
	struct addresses addresses;
	struct plan plan;
};

static void prepare(struct subject *subject, size_t build)
{
	struct question *question = &subject->question;

	indexes_of_release(&subject->indexes, builds[build].index);
	question_begin(question, &subject->indexes, &TRACE_OPTIONS);
	addresses_as_linked(&subject->addresses, question);
	for (const char *const *definition = builds[build].definitions; *definition; definition++)
		require(plan_define(question, *definition, &subject->plan));
	require(plan_probes(question, NULL, "g", &subject->plan));
	vec_each (probe, &subject->plan.probes)
		require(probe_lay_out(
			question, probe,
			line_format(&probe->line, NULL, subject->indexes.word, question->arena)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct subject subjects[COUNT_OF(builds)];
	static FILE *out;

	if (!out) {
		require((out = fopen("/dev/null", "w")));
		for (size_t i = 0; i < COUNT_OF(builds); i++)
			prepare(&subjects[i], i);
	}
	if (size < 2)
		return 0;

	struct subject *subject = &subjects[*data % COUNT_OF(builds)];
	const struct trace_probe *probe =
		&subject->plan.probes.at[*data / COUNT_OF(builds) % subject->plan.probes.count];

	/* The engine passes no record that lacks a field, so short input is repeated. */
	size_t length = size - 1 < probe->size ? probe->size : size - 1;
	uint8_t *bytes = malloc(length);
	struct bytes record = { bytes, length };
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	require(bytes);
	for (size_t i = 0; i < length; i++)
		bytes[i] = data[1 + i % (size - 1)];
	if (probe->purpose == RECORDS_HITS) {
		struct hit hit = {
			.site = probe->site,
			.position = &probe->site->position,
			.task = record_text(record, &probe->task,
					    subject->indexes.arch->big_endian),
			.values = site_decode(probe->site, record, &subject->addresses, &arena),
		};

		require(hit.values.items.count == hit.site->arguments.count);
		hit_print(out, &hit);
		hit_print_object(out, &hit, &arena);
	}
	free(bytes);
	return 0;
}
