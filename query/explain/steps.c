/*
 * A hit belongs to the latest open call of its function that is on the same stack. Each task has
 * its own stack, and so have a CPU's interrupts, so their calls never meet. Within one stack, calls
 * nest: an entry opens one, and the return with its stack pointer closes it. An inlined copy has no
 * return. It ends when it is entered again, or when the function that holds it returns.
 *
 * A new task may get the stack and the id of one that has ended, so a task's end closes its calls.
 */
#include "query/explain/steps.h"

#include "query/explain/step_source.h"
#include "schema/base/text.h"

/* No kernel has smaller stacks, and each starts at a multiple of its size. */
enum { STACK_SIZE = 16 << 10, RETURN_ADDRESS = 8 };

struct step_hit {
	const struct hit *hit;
	const struct site *site;
	const struct stepped *function;
	uint64_t stack;
};

void stepper_init(struct stepper *stepper)
{
	arena_init(stepper->arena);
}

void stepped_call_free(struct stepped_call *call)
{
	vec_each (step, &call->steps)
		if (step->call)
			stepped_call_free(step->call);
	arena_free(call->arena);
	free(call);
}

/* A call that --where drops may contain calls that pass it, so those are delivered instead. */
static bool deliver(const struct stepper *stepper, struct stepped_call *call)
{
	if (call->chosen && (call->kept || !stepper->plan->where))
		return stepper->done(stepper->context, call);
	vec_each (step, &call->steps)
		if (step->call)
			deliver(stepper, step->call);
	return false;
}

static bool is_within(const struct stepped_call *call, const struct stepped_call *outer)
{
	while (call && call != outer)
		call = call->parent;
	return call;
}

static void close_call(struct stepper *stepper, struct stepped_call *call, enum call_end end)
{
	uint32_t kept = 0;

	vec_each (each, &stepper->open) {
		if (!is_within(*each, call))
			stepper->open.at[kept++] = *each;
		else if (end != CALL_UNDER_WAY)
			(*each)->end = *each != call && end == CALL_RETURNED ? CALL_LEFT : end;
	}
	stepper->open.count = kept;
	if (call->parent)
		return;
	if (!stepper->done || !deliver(stepper, call))
		stepped_call_free(call);
}

/* Larger stacks have more than one block of STACK_SIZE, so the thread decides too. */
static bool shares_stack(const struct stepped_call *call, const struct step_hit *at)
{
	uint64_t distance =
		call->stack > at->stack ? call->stack - at->stack : at->stack - call->stack;

	return call->pid == at->hit->pid &&
	       ((call->stack ^ at->stack) < STACK_SIZE || distance < 4096);
}

static bool shares_body(const struct site *a, const struct site *b)
{
	return a->module == b->module && body_entry(a->body).address == body_entry(b->body).address;
}

static bool is_same_copy(const struct stepped_call *call, const struct step_hit *at)
{
	const struct site *entry = &call->entry->probe->site;

	return call->function == at->function && shares_body(entry, at->site) &&
	       (at->site->scope == NO_SCOPE || scope_call(entry->body, entry->scope) ==
						       scope_call(at->site->body, at->site->scope));
}

/* What the compiler split off a function has a body of its own, and no entry. */
static bool has_line(const struct stepped_call *call, const struct step_hit *at)
{
	const char *symbol = at->hit->site->position.symbol;

	return is_same_copy(call, at) ||
	       (call->function == at->function && symbol && strstr(symbol, ".part") &&
		!shares_body(&call->entry->probe->site, at->site));
}

static bool is_returning(const struct stepped_call *call, const struct step_hit *at)
{
	return call->function == at->function && !call_is_inlined(call) &&
	       at->stack - call->stack <= RETURN_ADDRESS;
}

/* Whether an entry or a return shows that the call is over, although its own end was not seen. */
static bool is_over(const struct stepped_call *call, const struct step_hit *at)
{
	if (at->site->on_return)
		return call_is_inlined(call) && call->stack <= at->stack &&
		       shares_body(&call->entry->probe->site, at->site);
	if (at->site->scope)
		return is_same_copy(call, at) && call->stack <= at->stack;
	return call->stack < at->stack ||
	       (call->stack == at->stack && call->function == at->function);
}

static struct stepped_call *latest(const struct stepper *stepper, const struct step_hit *at,
				   bool (*fits)(const struct stepped_call *,
						const struct step_hit *))
{
	for (uint32_t i = stepper->open.count; i--;)
		if (shares_stack(stepper->open.at[i], at) && fits(stepper->open.at[i], at))
			return stepper->open.at[i];
	return NULL;
}

static void close_those_over(struct stepper *stepper, const struct step_hit *at)
{
	for (struct stepped_call *call; (call = latest(stepper, at, is_over));)
		close_call(stepper, call, CALL_LEFT);
}

static struct stepped_call *outermost(struct stepped_call *call)
{
	while (call->parent)
		call = call->parent;
	return call;
}

/* A thread takes another id when it executes a program, and may have none as it ends. */
static bool is_of_task(const struct stepped_call *call, const struct step_hit *at)
{
	return (call->pid && call->pid == at->hit->pid) || (call->stack ^ at->stack) < STACK_SIZE;
}

static void end_task(struct stepper *stepper, const struct step_hit *at)
{
	for (uint32_t i = 0; i < stepper->open.count;) {
		if (is_of_task(stepper->open.at[i], at)) {
			close_call(stepper, outermost(stepper->open.at[i]), CALL_TASK_ENDED);
			i = 0;
		} else {
			i++;
		}
	}
}

/* Gives the open call that ran last, of those that can contain the hit. */
static struct stepped_call *parent_for(const struct stepper *stepper, const struct step_hit *at)
{
	struct stepped_call *parent = NULL;

	vec_each (each, &stepper->open) {
		const struct site *entry = &(*each)->entry->probe->site;
		bool beside = at->site->scope && entry->scope && shares_body(entry, at->site) &&
			      !scope_within(entry->body, at->site->scope, entry->scope);

		if ((*each)->chosen && shares_stack(*each, at) && !beside &&
		    (!parent || (*each)->touched > parent->touched))
			parent = *each;
	}
	return parent;
}

static bool has_room(struct stepped_call *call)
{
	if (call->steps.count == MOST_STEPS)
		call->uncounted++;
	return call->steps.count < MOST_STEPS;
}

static void choose(struct stepper *stepper, struct stepped_call *call, const struct step_hit *at)
{
	struct stepped_call *parent = call->chosen ? NULL : parent_for(stepper, at);

	call->chosen = true;
	if (parent && has_room(parent)) {
		call->parent = parent;
		vec_push(parent->arena, &parent->steps, (struct step){ .call = call });
	}
}

/* The kernel's macros declare variables of their own, such as __UNIQUE_ID_v_1279 and __key. */
static bool is_of_macro(const struct datum *variable)
{
	return starts_with(variable->name, "__");
}

datum_vec step_values(struct arena *arena, const struct hit *hit, bool absent_too)
{
	datum_vec values = { 0 };

	for (uint32_t i = 1; i < hit->values.items.count; i++) {
		if ((hit->values.items.at[i].kind == DATUM_ABSENT && !absent_too) ||
		    is_of_macro(&hit->values.items.at[i]))
			continue;
		vec_push(arena, &values, hit->values.items.at[i]);
		datum_keep(arena, vec_last(&values));
	}
	return values;
}

static void enter(struct stepper *stepper, const struct step_hit *at)
{
	struct stepped_call *call = allocated(calloc(1, sizeof(*call)));
	const struct hit *hit = at->hit;

	close_those_over(stepper, at);
	if (stepper->open.count >= MOST_OPEN_CALLS)
		close_call(stepper, outermost(stepper->open.at[0]), CALL_GIVEN_UP);
	*call = (struct stepped_call){ .function = at->function,
				       .entry = hit->site,
				       .time = hit->time,
				       .pid = hit->pid,
				       .unsure = hit->unsure,
				       .stack = at->stack,
				       .touched = stepper->hits };
	arena_init(call->arena);
	call->task = (struct bytes){ arena_copy(call->arena, hit->task.at, hit->task.size),
				     hit->task.size };
	call->parameters = call->known = step_values(call->arena, hit, true);
	vec_detach(call->arena, &call->known);
	if (!at->function->filtered)
		choose(stepper, call, at);
	vec_push(stepper->arena, &stepper->open, call);
}

static struct datum changed_members(struct arena *arena, const struct datum *before,
				    struct datum now)
{
	struct datum changed = now;

	if (!before || before->kind != DATUM_RECORD || now.kind != DATUM_RECORD ||
	    before->items.count != now.items.count)
		return now;
	changed.items = (__typeof__(now.items)){ 0 };
	for (uint32_t i = 0; i < now.items.count; i++)
		if (datum_order(&before->items.at[i], &now.items.at[i]))
			vec_push(arena, &changed.items, now.items.at[i]);
	if (changed.items.count < now.items.count)
		changed.cut = true;
	return changed;
}

struct datum *call_variable(const struct stepped_call *call, const char *name)
{
	vec_each (value, &call->known)
		if (text_is(value->name, name))
			return value;
	return NULL;
}

static void note_change(struct stepped_call *call, struct datum value)
{
	struct datum *known = call_variable(call, value.name);

	if (value.kind == DATUM_ABSENT || (known && !datum_order(known, &value)))
		return;
	datum_keep(call->arena, &value);
	if (call->last_line)
		vec_push(call->arena, &call->steps.at[call->last_line - 1].changed,
			 changed_members(call->arena, known, value));
	if (known)
		*known = value;
	else
		vec_push(call->arena, &call->known, value);
}

static enum sequel sequel_of(const struct stepped_call *call, const struct step_hit *at)
{
	const struct step *before = call->last_line ? &call->steps.at[call->last_line - 1] : NULL;

	if (!at->hit->unsure)
		return SEQUEL_CERTAIN;
	if (!before || before->unsure)
		return SEQUEL_UNKNOWN;
	return source_sequel(&call->function->source, before->line, at->site->line);
}

/*
 * A probe comes before its line, so what it sees is the work of the line before. The variables
 * of a line that did not run may be anywhere, so an unsure hit shows no changes. With an old
 * index every step is marked, and they keep their changes.
 */
static void run_line(const struct stepper *stepper, struct stepped_call *call,
		     const struct step_hit *at)
{
	const struct hit *hit = at->hit;
	enum sequel sequel = sequel_of(call, at);

	call->touched = stepper->hits;
	if (!call->chosen || sequel == SEQUEL_IMPOSSIBLE || !has_room(call))
		return;

	struct step step = { .line = at->site->line, .unsure = sequel != SEQUEL_CERTAIN };
	bool has_values = !step.unsure || at->site->unchecked;

	for (uint32_t i = 1; has_values && i < hit->values.items.count; i++)
		if (!is_of_macro(&hit->values.items.at[i]))
			note_change(call, hit->values.items.at[i]);
	if (stepper->keeps_values)
		step.values = step_values(call->arena, hit, false);
	vec_push(call->arena, &call->steps, step);
	call->last_line = call->steps.count;
}

static void take_operands(struct stepped_call *call, const struct step_event *event,
			  const struct step_hit *at)
{
	struct step *step = call->last_line ? &call->steps.at[call->last_line - 1] : NULL;

	if (!step || step->line != at->site->line || step->operands)
		return;
	step->operands = event->operands;
	step->operand_values = step_values(call->arena, at->hit, true);
}

static void finish(struct stepper *stepper, struct stepped_call *call, const struct hit *hit)
{
	datum_vec values = step_values(call->arena, hit, true);

	call->duration = hit->time - call->time;
	if (values.count)
		call->result = *values.at;
	if (call->parent)
		call->parent->touched = stepper->hits;
	close_call(stepper, call, CALL_RETURNED);
}

void stepper_add(struct stepper *stepper, const struct hit *hit)
{
	const struct step_event *event =
		&stepper->plan->roles.at[hit->site->event - stepper->plan->events.at];
	struct step_hit at = { hit, &hit->site->probe->site, event->function,
			       hit->values.items.at->number };
	struct stepped_call *call;

	stepper->hits++;
	switch (event->role) {
	case STEP_ENTRY:
		enter(stepper, &at);
		break;
	case STEP_CHOSEN:
		if ((call = latest(stepper, &at, is_same_copy)))
			choose(stepper, call, &at);
		break;
	case STEP_LINE:
		if ((call = latest(stepper, &at, has_line)))
			run_line(stepper, call, &at);
		break;
	case STEP_OPERANDS:
		if ((call = latest(stepper, &at, has_line)))
			take_operands(call, event, &at);
		break;
	case STEP_KEPT:
		if ((call = latest(stepper, &at, is_returning)))
			call->kept = true;
		break;
	case STEP_RETURN:
		if ((call = latest(stepper, &at, is_returning)))
			finish(stepper, call, hit);
		break;
	case STEP_LEFT:
		close_those_over(stepper, &at);
		break;
	case STEP_TASK_END:
		end_task(stepper, &at);
		break;
	}
}

void stepper_flush(struct stepper *stepper)
{
	while (stepper->open.count)
		close_call(stepper, outermost(stepper->open.at[0]), CALL_UNDER_WAY);
}

void stepper_free(struct stepper *stepper)
{
	stepper->done = NULL;
	stepper_flush(stepper);
	arena_free(stepper->arena);
}

u64_vec call_gaps(const struct stepped_call *call, struct arena *arena)
{
	const u64_vec *probed = &call->function->lines;
	u64_vec run = { 0 }, gaps = { 0 };

	vec_each (step, &call->steps)
		vec_push(arena, &run, step->line);
	u64s_sort_unique(&run);
	vec_each (line, &call->function->unprobed) {
		uint32_t rank = u64s_rank(probed, *line), after = u64s_rank(probed, *line + 1);

		if (run.count && *line < *vec_last(&run) &&
		    source_returns_on(&call->function->source, (uint32_t)*line))
			continue;
		if (!rank || u64s_have(&run, probed->at[rank - 1]) ||
		    (after < probed->count && u64s_have(&run, probed->at[after])))
			vec_push(arena, &gaps, *line);
	}
	return gaps;
}
