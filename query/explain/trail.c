/*
 * Returns come in order, each with its stack pointer and its callers. The returns within a call of
 * F are those just before F's own whose stack pointer is lower. Here F passed on G's error:
 *
 *	H   -22  to V, to F	V returns nothing, so this error was handled
 *	K   -22  to G, to F
 *	G   -22  to F
 *	F   -22
 *
 * So the trail is followed backwards. The returns with F's error that went straight to F, or only
 * through functions that are not probed, are its failed callees. Which of them F passed on, if any,
 * is for origin.c to say.
 */
#include "query/explain/trail.h"

#include "query/explain/system_calls.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* A thread's returns are kept until its next system call, or until there are this many. */
enum { MOST_RETURNS = 1 << 16 };

/* With more threads, the one that has been quiet for longest is forgotten. */
enum { MOST_THREADS = 512 };

enum { MOST_CALLEES = 6, MOST_FOLLOWED = 256 };

enum { LARGEST_STACK = 64 << 10 };

struct returned {
	struct position function;
	uint64_t stack, time;
	int error;
	struct position last_call; /* of the function, if known */
	VEC(struct caller) callers;
	bool stack_is_whole;
};

struct thread_returns {
	uint32_t pid;
	uint64_t latest;
	uint64_t began; /* see trails_call_began() */
	VEC(struct returned) returns;
	uint32_t tops;	  /* how many of those are up to the last return of the top; or 0 */
	uint32_t start;	  /* and how many came before that call */
	bool is_followed; /* that return's failure has been asked for */
	struct arena arena[1];
};

void trails_free(struct trails *trails)
{
	vec_each (thread, &trails->threads) {
		arena_free((*thread)->arena);
		free(*thread);
	}
	trails->threads.count = 0;
}

static void forget_returns(struct thread_returns *thread, uint32_t pid)
{
	arena_free(thread->arena);
	*thread = (struct thread_returns){ .pid = pid };
	arena_init(thread->arena);
}

static struct thread_returns *thread_of(struct trails *trails, uint32_t pid)
{
	struct thread_returns *quietest = NULL;

	vec_each (thread, &trails->threads) {
		if ((*thread)->pid == pid)
			return *thread;
		if (!quietest || (*thread)->latest < quietest->latest)
			quietest = *thread;
	}
	if (!quietest || trails->threads.count < MOST_THREADS) {
		vec_push(trails->trace->question->arena, &trails->threads,
			 allocated(calloc(1, sizeof(*quietest))));
		quietest = *vec_last(&trails->threads);
	}
	forget_returns(quietest, pid);
	return quietest;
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

/* How a return got to an outer function. */
struct route {
	bool arrives;
	uint32_t frames; /* of its callers, up to and with the outer function */
	bool jumped;	 /* the outer function has no frame among those */
};

static struct route find_route(const struct trails *trails, const struct returned *inner,
			       const struct returned *outer)
{
	struct question *question = trails->trace->question;
	const char *outermost = inner->function.symbol;
	uint32_t count = 0;

	for (; count < inner->callers.count && !has_caller(inner, count, outer); count++) {
		const struct position *caller = &inner->callers.at[count].position;

		if (!caller->symbol || drops_result(question, caller))
			return (struct route){ 0 };
		if (is_in(caller, &outer->function))
			return (struct route){ true, count + 1, false };
		if (is_probed(trails->probed, caller->symbol, caller->owner, caller->address) ||
		    result_at(question, caller) == RESULT_NO_ERROR)
			return (struct route){ 0 };
		outermost = caller->symbol;
	}

	bool is_cut = count == inner->callers.count;

	if (is_cut && inner->stack_is_whole)
		return (struct route){ 0 };
	return (struct route){ leads_to(trails, &outer->function, outermost, is_cut), count,
			       !is_cut };
}

/* Each frame takes a function's calls to be read, and one system call has thousands of returns. */
static struct route route_between(const struct trails *trails, const struct returned *inner,
				  const struct returned *outer)
{
	struct arena *arena = trails->trace->question->arena;
	void *mark = arena_mark(arena);
	struct route route = find_route(trails, inner, outer);

	arena_rewind(arena, mark);
	return route;
}

struct follower {
	const struct trails *trails;
	const struct returned *first;
	struct failed_call **followed; /* for each return from that on; or NULL */
	unsigned count;
	struct arena *arena;
};

static struct failed_call *follow(struct follower *follower, const struct returned *outer);

/* Gives the call that the outer function made, which is the inner one or leads to that. */
static const struct failed_call *callee_by(struct follower *follower, const struct returned *inner,
					   const struct returned *outer, struct route route,
					   const char *went_on)
{
	struct failed_call *call = follow(follower, inner);

	for (uint32_t i = 0; i < route.frames; i++) {
		struct failed_call *callee = call;

		callee->call = position_kept(follower->arena, inner->callers.at[i].position);
		if (i + 1 == route.frames && is_in(&callee->call, &outer->function))
			break;
		call = arena_new(follower->arena, struct failed_call);
		*call = (struct failed_call){ .function = callee->call, .error = inner->error };
		vec_push(follower->arena, &call->callees, callee);
	}
	call->jumped = route.jumped;
	call->went_on = went_on ? arena_strdup(follower->arena, went_on) : NULL;
	return call;
}

/* What a function jumps to returns just before it, to the same place. */
static bool was_jumped_to(const struct returned *inner, const struct returned *outer)
{
	return inner + 1 == outer && inner->stack == outer->stack && inner->error &&
	       inner->error == outer->error &&
	       (!inner->callers.count || has_caller(inner, 0, outer)) &&
	       !is_in(&inner->function, &outer->function);
}

static void find_callees(struct follower *follower, const struct returned *outer,
			 struct failed_call *call)
{
	const struct returned *previous = outer, *other = NULL;
	struct route other_route = { 0 };
	const char *went_on = NULL;

	for (const struct returned *inner = outer;
	     inner-- > follower->first && call->callees.count < MOST_CALLEES;) {
		bool jumped = was_jumped_to(inner, outer);

		if (inner->stack - outer->stack + LARGEST_STACK > UINT64_C(2) * LARGEST_STACK)
			continue; /* in an interrupt */
		if (inner->stack >= outer->stack && !jumped)
			break;
		if (previous != outer && was_jumped_to(inner, previous)) {
			previous = inner;
			continue;
		}

		struct route route = route_between(follower->trails, inner, outer);

		route.jumped |= jumped;
		if (route.arrives && inner->error == outer->error) {
			const struct failed_call *callee =
				callee_by(follower, inner, outer, route, went_on);

			vec_push(follower->arena, &call->callees, callee);
		} else if (route.arrives && inner->error && !went_on) {
			other = inner;
			other_route = route;
		}
		if (jumped)
			break;
		if (route.arrives) {
			went_on = went_on ? went_on : inner->function.symbol;
			previous = inner;
		}
	}
	if (other && !call->callees.count)
		call->other = callee_by(follower, other, outer, other_route, NULL);
}

static const struct returned *last_with_error(const struct returned *first,
					      const struct returned *end, int error)
{
	while (end > first)
		if ((--end)->error == error)
			return end;
	return NULL;
}

static struct failed_call *follow(struct follower *follower, const struct returned *outer)
{
	struct failed_call **call = &follower->followed[outer - follower->first];
	const struct returned *earlier = last_with_error(follower->first, outer, outer->error);

	if (*call)
		return *call;
	*call = arena_new(follower->arena, struct failed_call);
	**call = (struct failed_call){ .function = position_kept(follower->arena, outer->function),
				       .error = outer->error,
				       .was_seen = true,
				       .last_call =
					       position_kept(follower->arena, outer->last_call) };
	follower->count++;
	find_callees(follower, outer, *call);
	if (earlier && follower->count < MOST_FOLLOWED)
		(*call)->earlier = follow(follower, earlier);
	return *call;
}

const struct failed_call *failed_call_innermost(const struct failed_call *call)
{
	while (call->callees.count)
		call = *call->callees.at;
	return call;
}

static const struct returned *return_asked_for(struct thread_returns *thread, int error,
					       enum trail_end end)
{
	if (end != TRAIL_OF_TOP)
		return last_with_error(thread->returns.at + thread->tops,
				       thread->returns.at + thread->returns.count, error);
	if (!thread->tops || thread->is_followed ||
	    thread->returns.at[thread->tops - 1].error != error)
		return NULL;
	thread->is_followed = true;
	return &thread->returns.at[thread->tops - 1];
}

const struct failed_call *trails_follow(struct trails *trails, uint32_t pid, int error,
					enum trail_end end, struct arena *arena)
{
	struct question *question = trails->trace->question;
	const struct returned *last = NULL;
	struct follower follower = { .trails = trails, .arena = arena };

	vec_each (thread, &trails->threads) {
		const struct returned *own = (*thread)->pid == pid || end == TRAIL_OF_ANY_THREAD
						     ? return_asked_for(*thread, error, end)
						     : NULL;

		if (own && (!last || own->time > last->time)) {
			last = own;
			follower.first = (*thread)->returns.at +
					 (end == TRAIL_OF_TOP ? (*thread)->start : (*thread)->tops);
		}
	}
	if (!last)
		return NULL;

	void *mark = arena_mark(question->arena);

	follower.followed = arena_array(question->arena, struct failed_call *,
					(size_t)(last - follower.first) + 1);

	struct failed_call *call = follow(&follower, last);

	if (last->callers.count)
		call->call = position_kept(arena, last->callers.at->position);
	arena_rewind(question->arena, mark);
	return call;
}

uint64_t trails_call_began(struct trails *trails, uint32_t pid)
{
	return thread_of(trails, pid)->began;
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

static struct returned returned_of(struct trace *trace, const struct hit *hit,
				   const struct position *function, struct arena *arena)
{
	struct returned returned = { .function = position_kept(arena, *function),
				     .stack = hit_value(hit, "stack")->number,
				     .time = hit->time,
				     .error = error_in_result(trace->question, function,
							      hit_value(hit, "result")->number),
				     .stack_is_whole = hit->has_stack && !hit->stack_is_cut };
	const struct datum *previous = returned.error ? hit_value(hit, "previous") : NULL;
	const struct position *call =
		previous ? addresses_position(&trace->addresses, previous->number - 1, hit->time)
			 : NULL;

	if (call && is_in(call, function))
		returned.last_call = position_kept(arena, *call);

	/* For a return without an error, only the nearest callers matter. */
	vec_each (caller, &hit->callers)
		if (returned.error || returned.callers.count < 4)
			vec_push(arena, &returned.callers,
				 (struct caller){ caller->address,
						  position_kept(arena, caller->position) });
	return returned;
}

/* The report of a failure comes after the top's return, and other functions may return in between.
 */
static bool starts_afresh(const struct thread_returns *thread)
{
	if (thread->returns.count == MOST_RETURNS)
		return true;
	return thread->tops && (thread->is_followed || !thread->returns.at[thread->tops - 1].error);
}

void trails_add(struct trails *trails, const struct hit *hit)
{
	struct trace *trace = trails->trace;
	const struct datum *address = hit_value(hit, "function");
	const struct position *function =
		address ? addresses_position(&trace->addresses, address->number, hit->time)
			: &hit->site->position;

	if (!function || !function->symbol)
		return;

	struct thread_returns *thread = thread_of(trails, hit->pid);
	bool is_top = trails->top ? is_in(function, trails->top) : system_call_of(function) != NULL;

	if (starts_afresh(thread)) {
		uint64_t began =
			thread->tops ? thread->returns.at[thread->tops - 1].time : thread->began;

		forget_returns(thread, hit->pid);
		thread->began = began;
	}
	thread->latest = hit->time;

	struct returned returned = returned_of(trace, hit, function, thread->arena);

	vec_push(thread->arena, &thread->returns, returned);
	lend_callers(thread);
	if (is_top) {
		thread->start = thread->tops;
		thread->tops = thread->returns.count;
	}
}
