/* Gives any bytes to --decode. They must all pass through, in their order. */
#include "query/output/oops/reports.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/plan.h"

struct run {
	struct log log;
	struct log_decoder decoder;
	FILE *nowhere;
};

static void take_line(void *context, const struct log_line *line)
{
	struct run *run = context;
	struct finding finding;

	require(strlen(line->text) == line->length);
	decoder_add(&run->decoder, line, &finding);
	finding_print(run->nowhere, &finding, true, run->decoder.question->arena);
	question_clear(run->decoder.question);
}

static void take_report(void *context, struct report *report)
{
	report_print_object(((struct run *)context)->nowhere, report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct indexes indexes;
	static struct run run;
	struct kernels kernels;
	char *copy;
	size_t copied;

	if (!indexes.arch)
		indexes_of_release(&indexes, "kernel");
	kernels_init(&kernels, &(struct kernel){ .root = "/nonexistent" }, &indexes, true);
	run = (struct run){ .log = { .copy = open_memstream(&copy, &copied),
				     .take = take_line,
				     .context = &run },
			    .decoder = { .question = next_question(&indexes, TRACE_OPTIONS),
					 .kernels = &kernels,
					 .done = take_report,
					 .context = &run },
			    .nowhere = fopen("/dev/null", "w") };
	require(run.log.copy && run.nowhere);
	log_add(&run.log, (const char *)data, size);
	log_end(&run.log);
	decoder_flush(&run.decoder);
	fclose(run.log.copy);
	fclose(run.nowhere);
	require(copied == size && (!size || memcmp(copy, data, size) == 0));
	free(copy);
	kernels_free(&kernels);
	return 0;
}
