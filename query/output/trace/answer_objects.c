/* The answer of --why as JSON. */
#include "query/output/trace/answers.h"
#include "query/output/trace/steps.h"
#include "query/output/values.h"

static void put_link(json_object *array, const struct link *link, struct arena *arena)
{
	json_object *object = json_append(array);

	json_put_text(object, "function", link->frame.function);
	json_put_text(object, "module", link->module);
	json_put_text(object, "file", link->frame.path);
	json_put(object, "line",
		 link->frame.line ? json_object_new_uint64(link->frame.line) : NULL);
	json_put_bool(object, "inlined", link->frame.inlined);
	json_put_text(object, "error", link->error ? error_text(link->error, arena) : NULL);
	json_put_text(object, "went_on", link->went_on);
}

static json_object *last_call_object(const struct answer *answer)
{
	const struct frame *frame = answer_last_call(answer);
	json_object *object = frame ? json_object_new_object() : NULL;

	if (frame) {
		json_put_text(object, "callee", answer->suspects.last_callee);
		json_put_text(object, "function", frame->function);
		json_put_text(object, "file", frame->path);
		json_put_number(object, "line", frame->line);
	}
	return object;
}

static const char *cause_name(const struct answer *answer)
{
	static const char *const names[] = { [CAUSE_RETURNED] = "returned",
					     [CAUSE_SECCOMP] = "seccomp",
					     [CAUSE_SIGNAL] = "signal",
					     [CAUSE_NO_SUCH_CALL] = "no_such_call" };

	return answer->was_stored ? "stored" : names[answer->failure->cause];
}

static void put_origin(json_object *object, const struct answer *answer, struct arena *arena)
{
	const link_vec *chain = &answer->origin.chain;
	const struct suspects *suspects = &answer->suspects;
	string_vec doubts = answer_doubts(answer, arena);

	json_put_text(object, "origin", chain->count ? chain->at->frame.function : NULL);
	json_put_bool(object, "certain", answer->is_certain);
	json_put_texts(object, "inlined", &suspects->inlined);
	json_put_texts(object, "unseen",
		       answer->is_certain ? &(string_vec){ 0 } : &suspects->unseen);
	json_put_bool(object, "indirect",
		      !answer->is_certain && (suspects->indirect || suspects->blind));
	json_put(object, "last_call", last_call_object(answer));

	json_object *links = json_put_array(object, "chain"),
		    *earlier = json_put_array(object, "earlier");

	for (uint32_t i = chain->count; i--;)
		if (!starts_with(chain->at[i].frame.function, "__se_"))
			put_link(links, &chain->at[i], arena);
	vec_each (link, &answer->earlier)
		put_link(earlier, link, arena);
	json_put_texts(object, "doubts", &doubts);
}

static void print_failure(FILE *out, const struct answer *answer, struct arena *arena)
{
	static const char *const reasons[] = { [CHOSEN_AS_LAST] = "last",
					       [CHOSEN_AS_UNUSUAL] = "unusual",
					       [CHOSEN_AS_REPORTED] = "reported" };
	const struct failure *failure = answer->failure;
	json_object *object = json_begin("failure");

	json_put_number(object, "time_ns", failure->time);
	json_put_number(object, "pid", failure->pid);
	json_put(object, "comm", json_string(failure->task));
	json_put_text(object, "call", failure_call_name(failure, arena));
	json_put_text(object, "error", error_text(failure->error, arena));
	put_origin(object, answer, arena);
	json_put_text(object, "path", failure->path);
	json_put_text(object, "cause", cause_name(answer));
	json_put(object, "signal",
		 failure->cause == CAUSE_SIGNAL ? json_object_new_int(failure->interruption.signal)
						: NULL);
	json_put_texts(object, "words", &failure->words);
	json_put_text(object, "chosen", reasons[answer->reason]);
	json_print(out, object);
}

static const char *text_of_line(const struct quote *quote, struct arena *arena)
{
	if (quote->branch && !quote->source_follows && !quote->label.count)
		return tokens_text(quote->branch->text, arena);
	return quote->source ? tokens_text(quote->source->text, arena) : quote->line_text;
}

static json_object *condition_object(const struct quote *quote, struct arena *arena)
{
	json_object *object = json_object_new_object();

	json_put_number(object, "line", quote->branch->text.at->line);
	json_put_text(object, "text", tokens_text(quote->branch->text, arena));
	json_put(object, "outcome",
		 quote->branch->kind == STATEMENT_SWITCH
			 ? json_text(tokens_text(quote->label, arena))
			 : json_object_new_boolean(quote->outcome));
	json_put_text(object, "held", tokens_text(quote->held, arena));
	return object;
}

static void print_decision(FILE *out, const struct answer *answer, struct arena *arena)
{
	const struct quote *quote = &answer->quote;
	const struct frame *frame = &answer->origin.chain.at->frame;
	json_object *object = json_begin("decision");

	json_put_text(object, "function", frame->function);
	json_put_text(object, "file", frame->path);
	json_put_bool(object, "error_seen", quote->error_seen);
	json_put_number(object, "line", frame->line);
	json_put_flag(object, "unsure", quote->step && quote->step->unsure);
	json_put_text(object, "text", text_of_line(quote, arena));

	struct datum values = datum_record(quote->step ? &quote->step->values : &(datum_vec){ 0 });

	json_put_datum(object, "values", &values, arena);
	json_put(object, "condition", quote->branch ? condition_object(quote, arena) : NULL);
	json_put_text(object, "statement",
		      quote->source ? tokens_text(quote->source->text, arena) : NULL);

	json_object *operands = json_put_array(object, "operands"),
		    *rivals = json_put_array(object, "other_lines");

	vec_each (value, &quote->operands) {
		json_object *operand = json_append(operands);

		json_put_text(operand, "text", value->name);
		json_put_datum(operand, "value", value, arena);
	}
	vec_each (line, &quote->rival_lines)
		json_object_array_add(rivals, json_object_new_uint64(*line));
	json_print(out, object);
}

void answer_print_objects(FILE *out, const struct answer *answer, struct arena *arena)
{
	vec_each (count, &answer->counts) {
		uint64_t others = answer_others(answer, count, arena);

		if (!others)
			continue;

		json_object *object = json_begin("other_failure");

		json_put_text(object, "call", count->call);
		json_put_text(object, "error", error_text(count->error, arena));
		json_put_text(object, "origin", count->origin);
		json_put_number(object, "count", others);
		json_print(out, object);
	}
	if (answer->failure)
		print_failure(out, answer, arena);
	if (answer->steps && answer->steps->entry)
		call_print_object(out, answer->steps, false, arena);
	if (answer->quote.source || answer->quote.step)
		print_decision(out, answer, arena);
}
