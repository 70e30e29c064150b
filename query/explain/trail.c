/*
 * Returns come in order, each with its stack pointer and its callers. The returns within a call of
 * F are those just before F's own whose stack pointer is lower. Here F passed on G's error:
 *
 *	H   -22  to V, to F	V returns nothing, so this error was handled
 *	K   -22  to G, to F
 *	G   -22  to F
 *	F   -22
 *
 * So the trail is followed backwards. Of the returns that went straight to F, or only through
 * functions that cannot be probed, the last with F's error is the next link.
 */
#include "query/explain/trail.h"

#include <errno.h>
#include <fnmatch.h>

#include "query/sites/symbols.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

/* A thread's returns are kept until its system call ends, or until there are this many. */
enum { MOST_RETURNS = 1 << 16 };

enum { LARGEST_STACK = 64 << 10 };

struct returned {
	struct position function;
	uint64_t stack;
	int error;
	struct position last_call; /* of the function, if known */
	VEC(struct caller) callers;
	bool stack_is_whole;
};

struct thread_returns {
	uint32_t pid;
	VEC(struct returned) returns;
	struct arena arena[1];
};

void trails_init(struct trails *trails, struct trace *trace, const struct probed_returns *probed,
		 const struct position *start, int error)
{
	*trails =
		(struct trails){ .trace = trace, .probed = probed, .start = start, .error = error };
	arena_init(trails->arena);
	arena_init(trails->last_arena);
}

static void forget_thread(struct trails *trails, struct thread_returns **thread)
{
	arena_free((*thread)->arena);
	free(*thread);
	*thread = trails->threads.at[--trails->threads.count];
}

void trails_free(struct trails *trails)
{
	while (trails->threads.count)
		forget_thread(trails, trails->threads.at);
	arena_free(trails->arena);
	arena_free(trails->last_arena);
}

static struct thread_returns **thread_of(struct trails *trails, uint32_t pid)
{
	vec_each (thread, &trails->threads)
		if ((*thread)->pid == pid)
			return thread;

	struct thread_returns *thread = allocated(calloc(1, sizeof(*thread)));

	thread->pid = pid;
	arena_init(thread->arena);
	vec_push(trails->arena, &trails->threads, thread);
	return vec_last(&trails->threads);
}

static struct position kept(struct arena *arena, struct position position)
{
	position.symbol = position.symbol ? arena_strdup(arena, position.symbol) : NULL;
	position.module = position.module ? arena_strdup(arena, position.module) : NULL;
	vec_detach(arena, &position.frames);
	return position;
}

/* Gives "mount" for __x64_sys_mount, and NULL for what is no system call's entry. */
static const char *system_call_of(const char *symbol)
{
	static const char *const entries[] = { "__x64_sys_*", "__ia32_*sys_*", "__arm64_*sys_*" };

	for (size_t i = 0; i < COUNT_OF(entries); i++)
		if (fnmatch(entries[i], symbol, 0) == 0)
			return strstr(symbol, "sys_") + strlen("sys_");
	return NULL;
}

/* A function that returns an int leaves anything in the upper half. */
static int error_in(struct question *question, const struct position *function, uint64_t result)
{
	uint32_t error = -(uint32_t)result;

	if (!error || error > MAX_ERRNO)
		return 0;

	enum result_kind kind = result_at(question, function);

	if (kind == RESULT_NO_ERROR || (kind == RESULT_LONG && -result != error))
		return 0;
	return (int)error;
}

static bool is_in(const struct position *position, const struct position *function)
{
	size_t length = strlen(function->symbol);

	return position->symbol && strncmp(position->symbol, function->symbol, length) == 0 &&
	       (!position->symbol[length] || symbol_is_cold(position->symbol)) &&
	       text_is(position->module, function->module);
}

static call_vec calls_at(struct question *question, const struct position *position)
{
	call_vec calls = { 0 };

	if (position->owner)
		calls_of(question, position->owner, position->address, &calls);
	return calls;
}

static bool callee_is_probed(const struct trails *trails, const struct call *call)
{
	return is_probed(trails->probed, call->callee, call->module, call->target);
}

/* Whether a function can have got to another and left no frame, or with `or_called`, in any way. */
static bool leads_to(const struct trails *trails, const struct position *function,
		     const char *symbol, bool or_called)
{
	call_vec calls = calls_at(trails->trace->question, function);

	vec_each (call, &calls)
		if ((call->tail || or_called) && (call->indirect || text_is(call->callee, symbol) ||
						  (call->tail && !callee_is_probed(trails, call))))
			return true;
	return !calls.count;
}

/* The call that a caller's position is within; or NULL. */
static const struct call *call_at(struct question *question, const struct position *caller)
{
	enum { LONGEST_CALL = 8 };
	call_vec calls = calls_at(question, caller);

	for (uint32_t i = calls.count; i--;)
		if (caller->address - calls.at[i].address < LONGEST_CALL)
			return &calls.at[i];
	return NULL;
}

/* A call of a function that returns nothing, and that ends by jumping to one that fails. */
static bool drops_result(struct question *question, const struct position *caller)
{
	const struct call *call = call_at(question, caller);

	return call && call->module &&
	       result_at(question,
			 &(struct position){ .owner = call->module, .address = call->target }) ==
		       RESULT_NO_ERROR;
}

static bool has_caller(const struct returned *inner, uint32_t frame, const struct returned *outer)
{
	return outer->callers.count &&
	       inner->callers.at[frame].address == outer->callers.at->address;
}

/*
 * Counts the inner return's callers up to the outer function. Gives -1 if its result did not get
 * there.
 */
static int frames_between(const struct trails *trails, const struct returned *inner,
			  const struct returned *outer)
{
	struct question *question = trails->trace->question;
	const char *outermost = inner->function.symbol;
	uint32_t count = 0;

	for (; count < inner->callers.count && !has_caller(inner, count, outer); count++) {
		const struct position *caller = &inner->callers.at[count].position;

		if (!caller->symbol || drops_result(question, caller))
			return -1;
		if (is_in(caller, &outer->function))
			return (int)count + 1;
		if (is_probed(trails->probed, caller->symbol, caller->owner, caller->address) ||
		    result_at(question, caller) == RESULT_NO_ERROR)
			return -1;
		outermost = caller->symbol;
	}
	if (count == inner->callers.count && inner->stack_is_whole)
		return -1;
	return leads_to(trails, &outer->function, outermost, count == inner->callers.count)
		       ? (int)count
		       : -1;
}

/* The return that an outer one got its error from, or else a failure that came last in it. */
struct cause {
	const struct returned *inner;
	int frames;
	const char *went_on;
};

static struct cause cause_of(const struct trails *trails, const struct returned *first,
			     const struct returned *outer)
{
	const struct returned *previous = outer;
	struct cause last = { 0 };
	const char *went_on = NULL;

	for (const struct returned *inner = outer; inner-- > first;) {
		bool jumped = inner + 1 == outer && inner->stack == outer->stack &&
			      inner->error == outer->error && inner->callers.count &&
			      has_caller(inner, 0, outer) &&
			      !is_in(&inner->function, &outer->function);

		if (inner->stack - outer->stack + LARGEST_STACK > UINT64_C(2) * LARGEST_STACK)
			continue; /* in an interrupt */
		if (inner->stack >= outer->stack && !jumped)
			break;

		/* What a callee jumped to returns just before it, to the same place. */
		if (inner + 1 == previous && previous != outer && inner->stack == previous->stack &&
		    inner->error == previous->error && inner->error) {
			previous = inner;
			continue;
		}

		int frames = frames_between(trails, inner, outer);

		if (frames >= 0 && inner->error == outer->error)
			return (struct cause){ inner, frames, went_on };
		if (jumped)
			break;
		if (frames < 0)
			continue;
		if (!went_on && inner->error)
			last = (struct cause){ inner, frames, NULL };
		went_on = inner->function.symbol;
		previous = inner;
	}
	return last;
}

static void follow(const struct trails *trails, const struct thread_returns *thread,
		   struct trail *trail, struct arena *arena)
{
	const struct returned *at = vec_last(&thread->returns);
	bool same_error = true;

	while (at) {
		struct cause cause = cause_of(trails, thread->returns.at, at);
		struct link link = { .function = kept(arena, at->function),
				     .error = at->error,
				     .went_on = cause.went_on ? arena_strdup(arena, cause.went_on)
							      : NULL };
		int frame = cause.inner ? cause.frames - 1 : -1;

		if (frame >= 0 && is_in(&cause.inner->callers.at[frame].position, &at->function))
			link.call = kept(arena, cause.inner->callers.at[frame--].position);
		if (same_error) {
			trail->origin = trail->links.count;
			trail->last_call = kept(arena, at->last_call);
		}
		vec_push(arena, &trail->links, link);
		for (; frame >= 0; frame--) {
			struct position unprobed =
				kept(arena, cause.inner->callers.at[frame].position);

			vec_push(arena, &trail->links,
				 (struct link){ .function = unprobed, .call = unprobed });
		}
		same_error &= cause.inner && cause.inner->error == at->error;
		at = cause.inner;
	}
}

/* A jump leaves no frame, so its line is known only if all that could have been taken share it. */
static struct position jump_to(struct question *question, const struct position *function,
			       const char *symbol)
{
	call_vec calls = calls_at(question, function);
	struct position found = { 0 };
	bool direct = false;

	vec_each (call, &calls)
		direct |= call->tail && call->callee && text_is(call->callee, symbol);
	vec_each (call, &calls) {
		if (!call->tail ||
		    (!call->indirect && !(direct && text_is(call->callee, symbol))) ||
		    (call->indirect && direct))
			continue;

		struct position own = position_of_address(question, function->owner, call->address);

		if (!own.frames.count ||
		    (found.symbol &&
		     (found.frames.count != own.frames.count ||
		      found.frames.at->line != own.frames.at->line ||
		      vec_last(&found.frames)->line != vec_last(&own.frames)->line)))
			return (struct position){ 0 };
		found = own;
	}
	return found;
}

static void count_failure(struct trails *trails, const struct trail *trail)
{
	struct failure_count own = { trail->system_call ? trail->system_call
							: trail->links.at->function.symbol,
				     trail->links.at[trail->origin].function.symbol,
				     trail->links.at->error, 1 };

	vec_each (known, &trails->counts) {
		if (known->error == own.error && text_is(known->system_call, own.system_call) &&
		    text_is(known->origin, own.origin)) {
			known->count++;
			return;
		}
	}
	own.system_call = arena_strdup(trails->arena, own.system_call);
	own.origin = arena_strdup(trails->arena, own.origin);
	vec_push(trails->arena, &trails->counts, own);
}

static bool take_failure(struct trails *trails, struct thread_returns *thread,
			 const struct hit *hit)
{
	struct question *question = trails->trace->question;
	int error = vec_last(&thread->returns)->error;

	/* A shell waits until it is told that no child is left. */
	bool asked = trails->error ? trails->error == error : error != ECHILD;
	struct arena *arena = asked ? trails->last_arena : thread->arena;
	struct trail trail = { .time = hit->time, .pid = hit->pid };

	if (!error || (error >= FIRST_INTERNAL_ERRNO && error != trails->error &&
		       system_call_of(vec_last(&thread->returns)->function.symbol)))
		return false;
	if (asked) {
		arena_free(arena);
		arena_init(arena);
	}

	void *mark = arena_mark(question->arena);

	follow(trails, thread, &trail, arena);
	arena_rewind(question->arena, mark);
	trail.task =
		(struct bytes){ arena_copy(arena, hit->task.at, hit->task.size), hit->task.size };
	trail.system_call = system_call_of(trail.links.at->function.symbol);
	count_failure(trails, &trail);
	if (asked)
		trails->last = trail;
	return asked;
}

/* Newer kernels cannot unwind from a function that was jumped to. It has its jumper's callers. */
static void lend_callers(struct thread_returns *thread)
{
	const struct returned *last = vec_last(&thread->returns);

	for (struct returned *inner = vec_last(&thread->returns); inner-- > thread->returns.at;) {
		if (inner->stack != last->stack || inner->callers.count)
			return;
		if (last->callers.count) {
			inner->callers = last->callers;
			inner->stack_is_whole = last->stack_is_whole;
		}
	}
}

bool trails_add(struct trails *trails, const struct hit *hit)
{
	struct trace *trace = trails->trace;
	const struct datum *address = hit_value(hit, "function");
	const struct position *function =
		address ? addresses_position(&trace->addresses, address->number, hit->time)
			: &hit->site->position;

	if (!function || !function->symbol)
		return false;

	struct thread_returns **thread = thread_of(trails, hit->pid);
	struct arena *arena = (*thread)->arena;
	struct returned returned = { .function = kept(arena, *function),
				     .stack = hit_value(hit, "stack")->number,
				     .error = error_in(trace->question, function,
						       hit_value(hit, "result")->number),
				     .stack_is_whole = hit->has_stack && !hit->stack_is_cut };

	const struct datum *previous = returned.error ? hit_value(hit, "previous") : NULL;
	const struct position *call =
		previous ? addresses_position(&trace->addresses, previous->number - 1, hit->time)
			 : NULL;

	if (call && is_in(call, function))
		returned.last_call = kept(arena, *call);

	/* For a return without an error, only the nearest callers matter. */
	vec_each (caller, &hit->callers)
		if (returned.error || returned.callers.count < 4)
			vec_push(arena, &returned.callers,
				 (struct caller){ caller->address, kept(arena, caller->position) });
	vec_push(arena, &(*thread)->returns, returned);
	lend_callers(*thread);

	bool is_top = trails->start ? is_in(function, trails->start)
				    : system_call_of(function->symbol) != NULL;
	bool completes = is_top && take_failure(trails, *thread, hit);

	if (is_top || (*thread)->returns.count == MOST_RETURNS)
		forget_thread(trails, thread);
	return completes;
}

bool is_inlined_suspect(struct question *question, const struct site *site)
{
	const struct function *function = site_function(site);

	return site->scope && can_be_error(result_of_site(question, site)) &&
	       ends_with(store_path_of(site->module->store, function->file), ".c");
}

static bool reads_stored_error(const char *function)
{
	return text_is(function, "sock_error") || text_is(function, "blk_status_to_errno") ||
	       starts_with(function, "errseq_check") || starts_with(function, "filemap_check_");
}

static void move_to_front(string_vec *names, const char *name)
{
	for (uint32_t i = names->count; i-- > 1;) {
		if (text_is(names->at[i], name)) {
			names->at[i] = names->at[i - 1];
			names->at[i - 1] = name;
		}
	}
}

void trails_conclude(struct trails *trails)
{
	struct question *question = trails->trace->question;
	struct trail *trail = &trails->last;
	const struct position *origin =
		trail->links.count ? &trail->links.at[trail->origin].function : NULL;

	if (!origin || !origin->owner)
		return;

	const struct body *body = site_at_address(question, origin->owner, origin->address).body;
	call_vec calls = { 0 };

	if (!calls_of(question, origin->owner, origin->address, &calls))
		question_warn(question, "what %s calls that takes no probe is not known: %s",
			      origin->symbol, question->error->message);
	const struct call *last = call_at(question, &trail->last_call);

	trail->last_callee = last ? last->callee : NULL;
	for (struct link *link = trail->links.at; link < vec_last(&trail->links); link++)
		if (!link->call.symbol)
			link->call = jump_to(question, &link->function, link[1].function.symbol);
	vec_each (call, &calls) {
		trail->indirect |= call->indirect && !trails->probed->addresses.count;
		if (call->indirect || !call_may_fail(question, call, trail->links.at->error,
						     callee_is_probed(trails, call)))
			continue;
		vec_push(trails->last_arena, &trail->unseen, call->callee);
		trail->can_go_on |= !callee_is_probed(trails, call) &&
				    !address_refusal(call->module, call->target);

		struct position callee = { .symbol = call->callee,
					   .owner = call->module,
					   .address = call->target };

		if (!callee_is_probed(trails, call) && can_be_caught(question, &callee))
			vec_push(trails->last_arena, &trail->catchable, callee);
	}
	for (uint32_t i = 0; body && i < body->scopes.count; i++) {
		struct site site = { .module = origin->owner, .body = body, .scope = i };

		trail->stored |= reads_stored_error(site_function(&site)->name);
		trail->blind |= text_is(site_function(&site)->name, "bpf_disable_instrumentation");
		if (body->scopes.at[i].kind == SCOPE_INLINE &&
		    is_inlined_suspect(question, &site) &&
		    !starts_with(site_function(&site)->name, "__se_sys_"))
			vec_push(trails->last_arena, &trail->inlined, site_function(&site)->name);
	}
	strings_sort_unique(&trail->unseen);
	strings_sort_unique(&trail->inlined);
	vec_each (frame, &trail->last_call.frames)
		move_to_front(&trail->inlined, frame->function);
}
