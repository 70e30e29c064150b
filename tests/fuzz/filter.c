/* Gives any text to --where, and checks that what it accepts is fit for a kernel's filter. */
#include <ctype.h>

#include "schema/base/text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/plan.h"

static const char *const definitions[] = {
	"readable packet packet->port packet->address packet->signed_bits packet->label phase flag text packet->done packet->inner s=packet->note:string c=packet->low:char r=%si $comm",
	"arithmetic plus_107",
};

/* Its parentheses must not reach those that the engine puts around it. */
static void check_filter(const struct event_filter *filter)
{
	uint32_t fields = 0;
	int depth = 0;

	for (const char *at = filter->text; *at; at++) {
		if (at > filter->text && at[-1] == ' ' && (*at == '"' || *at == '\''))
			require((at = strchr(at + 1, *at)));
		else if (*at == '(' || *at == ')')
			require((depth += *at == '(' ? 1 : -1) >= 0);
		else if (starts_with(at, "__where") && isdigit((unsigned char)at[7]))
			fields++;
	}
	require(!depth && fields >= filter->fields.count);
	vec_each (field, &filter->fields)
		require(field->format.kind && !field->format.count && fetch_fits(*field));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct indexes indexes;
	struct plan plan = { 0 };
	char *text = strndup((const char *)data, size);

	require(text);
	if (!indexes.arch)
		indexes_of_release(&indexes, "traced");

	struct question *question = next_question(&indexes, TRACE_OPTIONS);

	for (size_t i = 0; i < COUNT_OF(definitions); i++)
		require(plan_define(question, definitions[i], &plan));

	bool ok = plan_probes(question, text, "g", &plan);

	require(ok || *question->error->message);
	for (uint32_t i = 0; ok && i < plan.probes.count; i++) {
		const struct trace_probe *probe = &plan.probes.at[i];

		require(probe->line.fields.count <= MAX_ARGUMENTS);
		require(strlen(kprobe_line_text(question->arena, &probe->line)) <= MAX_EVENT_LINE);
		require(probe->filter.text || probe->purpose == COUNTS_UNDECIDED);
		if (probe->filter.text)
			check_filter(&probe->filter);
	}
	free(text);
	return 0;
}
