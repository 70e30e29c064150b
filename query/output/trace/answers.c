#include "query/output/trace/answers.h"

#include <inttypes.h>

#include "query/explain/system_calls.h"
#include "query/output/trace/quotes.h"
#include "query/output/trace/steps.h"
#include "query/output/values.h"

enum { MOST_NAMED = 5, MOST_DOUBTS = 3 };

static const char *subject_of(const struct failure *failure, struct arena *arena)
{
	if (failure->kind == REPORT_NETLINK)
		return "A netlink request";
	if (failure->kind == REPORT_COMPLETION)
		return "An io_uring request";
	if (failure->kind == REPORT_SOCKET_ERROR)
		return "A socket";
	if (!failure->call)
		return arena_printf(arena, "%s call %d",
				    failure->is_32_bit ? "32-bit system" : "System",
				    failure->number);
	if (failure->path)
		return arena_printf(arena, "%s(\"%s\")", failure->call, failure->path);
	return arena_join(arena, failure->call, "()");
}

static const char *link_text(const struct link *link, const char *comma, struct arena *arena)
{
	const struct frame *frame = &link->frame;
	const char *module =
		text_is(link->module, "vmlinux") ? "" : arena_printf(arena, " [%s]", link->module);

	if (!*frame->path)
		return arena_join(arena, frame->function, module);
	if (!frame->line)
		return arena_printf(arena, "%s%s in %s%s", frame->function, comma, frame->path,
				    module);
	return arena_printf(arena, "%s%s at %s:%u%s", frame->function, comma, frame->path,
			    frame->line, module);
}

static const char *signal_name(int signal, struct arena *arena)
{
	const char *name = sigabbrev_np(signal);

	return name ? arena_join(arena, "SIG", name) : arena_printf(arena, "signal %d", signal);
}

/* Gives what follows the error in the first line. */
static const char *cause_of(const struct answer *answer, struct arena *arena)
{
	const struct failure *failure = answer->failure;
	const struct origin *origin = &answer->origin;

	if (failure->cause == CAUSE_SECCOMP)
		return " from a seccomp filter, and the call itself never ran";
	if (failure->cause == CAUSE_NO_SUCH_CALL)
		return ", as this kernel has no such call";
	if (failure->cause == CAUSE_SIGNAL)
		return arena_printf(arena, ", as %s interrupted it",
				    signal_name(failure->interruption.signal, arena));
	if (!origin->kind)
		return "";

	const char *place = link_text(origin->chain.at, ",", arena);

	if (answer->was_stored)
		return arena_printf(arena, ", which was stored in the %s by %s",
				    failure->store->object, place);
	return arena_join(arena, answer->is_certain ? " in " : ", first seen in ", place);
}

static const char *lines_text(const u64_vec *lines, struct arena *arena)
{
	string_vec texts = { 0 };

	vec_each (line, lines)
		vec_push(arena, &texts, arena_printf(arena, "%" PRIu64, *line));
	return strings_join(arena, &texts, ", ", 2 * MOST_NAMED);
}

static void print_callers(FILE *out, const link_vec *chain, struct arena *arena)
{
	string_vec names = { 0 };

	for (uint32_t i = 1; i < chain->count; i++) {
		const char *name = chain->at[i].frame.function;

		if (!is_of_system_call_macro(name) &&
		    !text_is(name, chain->at[i - 1].frame.function))
			vec_push(arena, &names, name);
	}
	if (names.count)
		print_line(out, "  called from %s", strings_join(arena, &names, ", ", MOST_NAMED));
}

static string_vec functions_with(const struct origin *origin, enum caveat_kind kind,
				 struct arena *arena)
{
	string_vec names = { 0 };

	vec_each (caveat, &origin->caveats)
		if (caveat->kind == kind)
			vec_push(arena, &names, caveat->function);
	return names;
}

/* NULL for the kinds of which several make one sentence. */
static const char *caveat_text(const struct caveat *caveat, struct arena *arena)
{
	switch (caveat->kind) {
	case CAVEAT_STORED:
		return arena_printf(
			arena,
			"%s then read that error from %s, but it was not seen being stored there.",
			caveat->function, caveat->detail);
	case CAVEAT_REQUEST:
		return "That is the last such error before the request ended, but it was not seen to be this request's.";
	case CAVEAT_POOR_FIT:
		return arena_printf(
			arena,
			"The lines that ran in %s fit its source poorly; --step %s shows them.",
			caveat->function, caveat->function);
	case CAVEAT_MACRO:
		return arena_printf(
			arena,
			"It came from %s(), which was inlined and has left no code to probe.",
			caveat->detail);
	case CAVEAT_RIVAL:
	case CAVEAT_UNSHOWN_LINK:
		break;
	}
	return NULL;
}

static void add_untold(const struct answer *answer, string_vec *doubts, struct arena *arena)
{
	const struct suspects *suspects = &answer->suspects;

	if (!answer->origin.body)
		vec_push(arena, doubts, "The index lacks that function; index its module.");
	if (suspects->unseen.count)
		vec_push(
			arena, doubts,
			arena_printf(
				arena,
				"It may have come from one of these, whose errors could not be seen: %s",
				strings_join(arena, &suspects->unseen, ", ", MOST_NAMED)));
	if (suspects->indirect)
		vec_push(
			arena, doubts,
			"It may have come from a call through a pointer, whose target was not probed.");
	if (suspects->stored)
		vec_push(arena, doubts,
			 "Other code may have stored the error, for that function to read.");
	if (suspects->blind)
		vec_push(
			arena, doubts,
			"It may have come from a call that is made while BPF programs are switched off.");
	if (suspects->inlined.count && !answer->quote.step)
		vec_push(arena, doubts,
			 arena_printf(arena, "These are inlined there: %s",
				      strings_join(arena, &suspects->inlined, ", ", MOST_NAMED)));
}

static void add_own_doubt(const struct answer *answer, string_vec *doubts, struct arena *arena)
{
	const struct origin *origin = &answer->origin;

	if (origin->kind == ORIGIN_UNTOLD)
		add_untold(answer, doubts, arena);
	else if (origin->kind == ORIGIN_CALLED)
		vec_push(arena, doubts,
			 arena_printf(arena, "It came from %s, whose own result could not be seen.",
				      *origin->callee ? origin->callee
						      : "a call through a pointer"));
	else if (origin->kind == ORIGIN_PASSED)
		vec_push(arena, doubts,
			 arena_printf(arena,
				      "It gave the error to %s; --step %s shows how it came by it.",
				      origin->callee, origin->chain.at->frame.function));
	else if (origin->kind == ORIGIN_READ && !answer->was_stored)
		vec_push(
			arena, doubts,
			arena_printf(
				arena,
				"It was read from %s, and whatever stored it there was not seen; --watch can find that.",
				tokens_text(origin->source->text, arena)));
}

string_vec answer_doubts(const struct answer *answer, struct arena *arena)
{
	const struct origin *origin = &answer->origin;
	string_vec doubts = { 0 }, rivals = functions_with(origin, CAVEAT_RIVAL, arena),
		   unshown = functions_with(origin, CAVEAT_UNSHOWN_LINK, arena);

	add_own_doubt(answer, &doubts, arena);
	if (rivals.count)
		vec_push(arena, &doubts,
			 arena_printf(arena, "It may instead have come from %s.",
				      strings_join(arena, &rivals, ", ", MOST_NAMED)));
	vec_each (caveat, &origin->caveats)
		if (caveat_text(caveat, arena))
			vec_push(arena, &doubts, caveat_text(caveat, arena));
	if (unshown.count && origin->has_source)
		vec_push(
			arena, &doubts,
			arena_printf(
				arena,
				"It was not shown that %s passed this very error on; --step shows the lines.",
				strings_join(arena, &unshown, ", ", MOST_NAMED)));
	return doubts;
}

const struct frame *answer_last_call(const struct answer *answer)
{
	if (!answer->origin.call)
		return NULL;
	vec_each (frame, &answer->origin.call->last_call.frames)
		if (ends_with(frame->path, ".c"))
			return frame;
	return NULL;
}

static void print_last_call(FILE *out, const struct answer *answer)
{
	const struct frame *frame = answer_last_call(answer);
	const char *callee = answer->suspects.last_callee;

	if (frame)
		print_line(out, "  Its last call with a result was %s%s, in %s at %s:%u.",
			   callee ? "of " : "through a pointer", callee ? callee : "",
			   frame->function, frame->path, frame->line);
}

static void print_origin(FILE *out, const struct answer *answer, bool whole, struct arena *arena)
{
	const struct quote *quote = &answer->quote;
	const struct origin *origin = &answer->origin;
	string_vec doubts = answer_doubts(answer, arena);
	bool has_line = quote->source || quote->step;

	print_callers(out, &origin->chain, arena);
	if (quote->rival_lines.count)
		print_line(
			out,
			has_line
				? "  The condition is not certain; what was seen also fits line%s %s."
				: "  It began at one of the line%s %s; trace the test at or before each to tell which.",
			plural(quote->rival_lines.count), lines_text(&quote->rival_lines, arena));
	for (uint32_t i = 0; i < doubts.count && (whole || i < MOST_DOUBTS); i++)
		print_line(out, "  %s", doubts.at[i]);
	if (!has_line)
		print_last_call(out, answer);
	if (answer->earlier.count && (whole || !has_line))
		print_line(out, "  Its last call had failed with %s, from %s.",
			   error_text(origin->call->other->error, arena),
			   vec_last(&answer->earlier)->frame.function);
	if (origin->body && !origin->has_source)
		print_line(out, "  %s; give it with -s DIR, or index with --embed-statements.",
			   has_line
				   ? "The line is inferred, and the source would show the condition"
				   : "The source would settle more");
}

uint64_t answer_others(const struct answer *answer, const struct failure_count *count,
		       struct arena *arena)
{
	const struct failure *failure = answer->failure;
	const char *origin = failure && failure->returns
				     ? failed_call_innermost(failure->returns)->function.symbol
				     : "";

	if (failure && count->error == failure->error &&
	    text_is(count->origin ? count->origin : "", origin) &&
	    (text_is(count->call, failure_call_name(failure, arena)) ||
	     text_is(count->call, arena_printf(arena, "%d", failure->number))))
		return count->count - 1;
	return count->count;
}

static uint64_t count_others(const struct answer *answer, struct arena *arena)
{
	uint64_t others = 0;

	vec_each (count, &answer->counts)
		others += answer_others(answer, count, arena);
	return others;
}

static void print_choice(FILE *out, const struct answer *answer, bool whole, struct arena *arena)
{
	static const char *const reasons[] = {
		[CHOSEN_AS_LAST] = "the last, though programs often go past such a failure",
		[CHOSEN_AS_UNUSUAL] = "the last that is not routine",
		[CHOSEN_AS_REPORTED] = "the one that the program then reported",
	};
	uint64_t others = count_others(answer, arena);

	if (!others)
		return;
	fprintf(out, "  Of %" PRIu64 " failures, this one of ", others + 1);
	print_escaped(out, answer->failure->task, 0);
	print_line(out, "/%u is %s%s.", answer->failure->pid, reasons[answer->reason],
		   whole ? "" : "; -v lists the others");
}

static void print_others(FILE *out, const struct answer *answer, struct arena *arena)
{
	if (count_others(answer, arena))
		print_line(out, "%s", answer->failure ? "Other failures:" : "Failures:");
	vec_each (count, &answer->counts) {
		uint64_t others = answer_others(answer, count, arena);

		if (others)
			print_line(out, "  %s() %s, %" PRIu64 " time%s%s%s", count->call,
				   error_text(count->error, arena), others, plural(others),
				   count->origin ? ", from " : "",
				   count->origin ? count->origin : "");
	}
}

static void print_steps(FILE *out, const struct stepped_call *call, struct arena *arena)
{
	u64_vec lines = { 0 };

	if (call->entry) {
		fputs("The path:\n", out);
		call_print(out, call, false, arena);
		return;
	}
	vec_each (step, &call->steps)
		vec_push(arena, &lines, step->line);
	print_line(out, "Over several failures, these lines of %s were seen to run: %s",
		   call->function->name, lines_text(&lines, arena));
}

static void print_whole(FILE *out, const struct answer *answer, struct arena *arena)
{
	const link_vec *chain = &answer->origin.chain;

	if (chain->count)
		fputs("The trail:\n", out);
	for (uint32_t i = chain->count; i--;)
		if (!starts_with(chain->at[i].frame.function, "__se_"))
			print_line(out, "  %s%s", link_text(&chain->at[i], "", arena),
				   chain->at[i].frame.inlined ? " (inlined)" : "");
	if (answer->steps)
		print_steps(out, answer->steps, arena);
	print_others(out, answer, arena);
}

static void print_interruption(FILE *out, const struct interruption *interruption)
{
	if (interruption->sender)
		print_line(out, "  Process %u sent the signal.", interruption->sender);
	print_line(
		out,
		interruption->restartable
			? "  Its handler was installed without SA_RESTART, so the call was not restarted."
			: "  This call is never restarted after a handler has run.");
}

void answer_print(FILE *out, const struct answer *answer, bool whole, struct arena *arena)
{
	const struct failure *failure = answer->failure;

	if (!failure) {
		print_others(out, answer, arena);
		return;
	}
	print_line(out, "%s failed with %s%s", subject_of(failure, arena),
		   error_text(failure->error, arena), cause_of(answer, arena));
	quote_print(out, &answer->quote, arena);
	vec_each (words, &failure->words)
		print_line(out, "  The kernel said: %s", *words);
	if (failure->cause == CAUSE_SIGNAL)
		print_interruption(out, &failure->interruption);
	if (answer->origin.kind)
		print_origin(out, answer, whole, arena);
	else if (answer->had_no_return)
		print_line(out, "  No function that ran for it was seen to return that error.");
	print_choice(out, answer, whole, arena);
	if (whole)
		print_whole(out, answer, arena);
}
