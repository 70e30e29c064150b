/*
 * A location in DWARF is a program for a stack machine. This runs it with terms on the stack
 * in place of numbers: `breg3 8, deref, stack_value` leaves LOAD(REGISTER 3 + 8). Constants
 * are folded on the way, and a branch that depends on a register is run both ways.
 */
#include "query/term/location.h"

#include "query/term/arithmetic.h"

enum { MAX_STACK = 64, MAX_STEPS_RUN = 4 * MAX_OPS, MAX_FORKS = 16 };

static const char senseless[] = "has a location expression that makes no sense";
static const char unknown[] = "has a location that uses an operation probedex does not know";
static const char unfollowed[] = "is computed here with branches that probedex does not follow";

struct machine {
	struct question *question;
	const struct site *site;
	const struct module *module;
	const struct term *stack[MAX_STACK];
	unsigned depth;
	struct storage storage; /* if an operation has said what the piece so far is */
	bool placed;
	struct storage whole;
	unsigned steps; /* run so far, with those of frame bases */
	unsigned forks; /* branches taken both ways to get here */
	bool nested;	/* this is a frame base, which cannot have one of its own */
};

static struct storage run(struct machine *machine, struct bytes expression, struct cursor in);

const struct location *location_at(const struct binding *binding, struct view_address point)
{
	vec_each (location, &binding->locations)
		if (binding->everywhere || (view_order(location->start, point) <= 0 &&
					    view_order(point, location->end) < 0))
			return location;
	return NULL;
}

/* The piece so far has no location. Its operations are still run, to find where it ends. */
static void give_up(struct machine *machine, const char *why)
{
	if (!machine->placed || machine->storage.kind != STORAGE_NONE)
		machine->storage = no_storage(why);
	machine->placed = true;
}

static void malformed(struct machine *machine)
{
	give_up(machine, senseless);
}

static void settle(struct machine *machine, struct storage storage)
{
	if (machine->placed)
		malformed(machine);
	else
		machine->storage = storage;
	machine->placed = true;
}

static void push(struct machine *machine, const struct term *term)
{
	if (machine->depth == MAX_STACK || machine->placed)
		malformed(machine);
	else
		machine->stack[machine->depth++] = term;
}

static void push_new(struct machine *machine, struct term term)
{
	push(machine, term_new(machine->question->arena, term));
}

static const struct term *peek(struct machine *machine, uint64_t below)
{
	static const struct term zero = { .kind = TERM_CONSTANT };

	if (below < machine->depth)
		return machine->stack[machine->depth - 1 - below];
	malformed(machine);
	return &zero;
}

static const struct term *pop(struct machine *machine)
{
	const struct term *top = peek(machine, 0);

	if (machine->depth)
		machine->depth--;
	return top;
}

static const struct frame_rule *rule_at(const struct body *body, uint64_t address)
{
	uint32_t rank = body ? vec_rank(&body->frame_rules, address, address + 1) : 0;

	return rank && body->frame_rules.at[rank - 1].reg != NO_REGISTER
		       ? &body->frame_rules.at[rank - 1]
		       : NULL;
}

const struct term *frame_address(struct arena *arena, const struct site *site)
{
	const struct frame_rule *rule = rule_at(site->body, site->at.address);

	return rule ? term_new(arena, (struct term){ .kind = TERM_REGISTER,
						     .number = rule->reg,
						     .offset = rule->offset })
		    : NULL;
}

static void push_frame_address(struct machine *machine, int64_t offset)
{
	const struct term *frame = frame_address(machine->question->arena, machine->site);

	if (frame)
		push(machine, term_plus(machine->question->arena, frame, offset));
	else
		give_up(machine, "is on the stack, and the build has no frame information here");
}

/* The rule that holds for the most code between a function's prologue and its epilogues. */
static const struct frame_rule *steady_rule(const struct body *body)
{
	const struct frame_rule *rules = body->frame_rules.at,
				*steady = rule_at(body, body_prologue_end(body));
	const struct frame_rule *first = rule_at(body, body_entry(body).address);
	uint64_t longest = 0;

	/* A frame that only some paths set up is not there yet at the prologue's end. */
	if (!steady || !first || steady->reg != first->reg || steady->offset != first->offset)
		return steady;
	for (uint32_t i = 0; i + 1 < body->frame_rules.count; i++) {
		if ((rules[i].reg != first->reg || rules[i].offset != first->offset) &&
		    rules[i + 1].address - rules[i].address > longest) {
			longest = rules[i + 1].address - rules[i].address;
			steady = &rules[i];
		}
	}
	return steady;
}

/*
 * clang names a register as the frame base of a whole function, though it is that
 * only while the frame stands. Its distance from the CFA holds everywhere.
 */
static void push_register_base(struct machine *machine, const struct term *base, int64_t offset)
{
	const struct body *body = machine->site->body;
	uint64_t address = machine->site->at.address;
	const struct frame_rule *rule = rule_at(body, address), *steady = steady_rule(body);
	bool in_prologue = address >= body_entry(body).address && address < body_prologue_end(body);
	int64_t from_cfa = steady ? (int64_t)((uint64_t)offset - (uint64_t)steady->offset) : 0;
	bool follows_cfa = steady && base->kind == TERM_REGISTER && base->number == steady->reg;
	bool frame_stands = rule && steady
				    ? rule->reg == steady->reg && rule->offset == steady->offset
				    : !body_is_optimised(body);

	/* What the caller put on the stack is there from the start. */
	if (follows_cfa && (from_cfa >= 0 || (!in_prologue && rule && rule->reg == steady->reg)))
		push_frame_address(machine, from_cfa);
	else if (!in_prologue && frame_stands)
		push(machine, term_plus(machine->question->arena, base, offset));
	else
		give_up(machine, "is in a stack frame that is not set up here");
}

static void push_frame_base(struct machine *machine, int64_t offset)
{
	const struct site *site = machine->site;
	const struct location *location = site->body && !machine->nested
						  ? location_at(&site->body->frame_base, site->at)
						  : NULL;
	struct machine inner = { .question = machine->question,
				 .site = site,
				 .module = site->module,
				 .steps = machine->steps,
				 .nested = true };
	struct storage base =
		location ? run(&inner, location->expression, cursor_over(location->expression))
			 : no_storage("is on the stack, and its function has no frame base here");

	machine->steps = inner.steps;
	if (base.kind != STORAGE_MEMORY && base.kind != STORAGE_TERM)
		give_up(machine, base.why ? base.why : "has a frame base that makes no sense");
	else if (base.kind == STORAGE_TERM && site->body->frame_base.everywhere)
		push_register_base(machine, base.term, offset);
	else
		push(machine, term_plus(machine->question->arena, base.term, offset));
}

/* At the entry itself, a register still holds what it held at the entry. */
static void push_entry_value(struct machine *machine, struct bytes expression)
{
	const struct site *site = machine->site;
	struct cursor in = cursor_over(expression);
	struct op op = op_decode(&in);
	struct term reg = { .kind = TERM_REGISTER, .number = op.number };

	if (!expression.size && is_traced(machine->question) &&
	    !store_has_enumerators(site->module->store))
		give_up(machine, ONLY_AT_ENTRY
			"; index the kernel again, so that a trace can keep such values");
	else if (!site->body || op.code != OP_REGX || in.left)
		give_up(machine, ONLY_AT_ENTRY);
	else if (site->at.address == body_entry(site->body).address)
		push_new(machine, reg);
	else
		push_new(machine, (struct term){ .kind = TERM_ENTRY,
						 .left = term_new(machine->question->arena, reg) });
}

static void operate(struct machine *machine, uint8_t code, bool binary)
{
	struct arena *arena = machine->question->arena;
	unsigned word = machine->question->indexes->arch->word;
	const struct term *right = binary ? pop(machine) : NULL, *left = pop(machine);
	uint64_t folded;

	if (term_is_constant(left) && (!right || term_is_constant(right)) &&
	    number_operate(code, number_type(0, word), (uint64_t)left->offset,
			   right ? (uint64_t)right->offset : 0, &folded))
		push_new(machine, (struct term){ .offset = sign_extend(folded, 8 * word) });
	else if ((code == OP_PLUS || code == OP_MINUS) && term_is_constant(right))
		push(machine, term_plus(arena, left,
					sign_extend(code == OP_PLUS ? (uint64_t)right->offset
								    : -(uint64_t)right->offset,
						    8 * word)));
	else if (code == OP_PLUS && term_is_constant(left))
		push(machine,
		     term_plus(arena, right, sign_extend((uint64_t)left->offset, 8 * word)));
	else
		push_new(machine, (struct term){ .kind = TERM_OPERATION,
						 .number = code,
						 .size = number_type(left->type, word).bits / 8,
						 .type = opcode_compares(code) ? 0 : left->type,
						 .left = left,
						 .right = right });
}

static void push_load(struct machine *machine, uint64_t size)
{
	const struct term *address = pop(machine);

	if (!size || size > machine->question->indexes->arch->word)
		give_up(machine, "is computed from a value wider than a register");
	push_new(machine,
		 (struct term){ .kind = TERM_LOAD, .size = (uint32_t)size, .left = address });
}

static void push_converted(struct machine *machine, uint64_t type)
{
	uint64_t size = type ? type >> VALUE_TYPE_SHIFT : machine->question->indexes->arch->word;
	const struct term *term = pop(machine);

	if ((type & ((1 << VALUE_TYPE_SHIFT) - 1)) == ENCODING_FLOAT || !size ||
	    size > machine->question->indexes->arch->word)
		give_up(machine, "is computed in a type that no register holds");
	push_new(machine, (struct term){ .kind = TERM_OPERATION,
					 .number = OP_CONVERT,
					 .size = (uint32_t)size,
					 .type = (uint32_t)type,
					 .left = term });
}

static void push_typed_constant(struct machine *machine, const struct op *op)
{
	struct cursor in = cursor_over(op->data);
	unsigned size = in.left <= sizeof(uint64_t) ? (unsigned)in.left : 0;

	push_new(machine,
		 (struct term){ .offset = (int64_t)get_fixed(
					&in, size, machine->question->indexes->arch->big_endian) });
	push_converted(machine, op->number);
}

static struct storage piece_so_far(struct machine *machine)
{
	if (!machine->placed && !machine->depth)
		return no_storage("is optimised out here");
	return machine->placed ? machine->storage
			       : (struct storage){ .kind = STORAGE_MEMORY, .term = pop(machine) };
}

static void end_piece(struct machine *machine, uint64_t bits, uint64_t shift)
{
	struct storage piece = piece_so_far(machine);

	if (shift && piece.kind != STORAGE_TERM)
		piece = no_storage("is in a piece of memory that starts within a byte");
	piece.bits = bits <= UINT32_MAX ? bits : 0;
	piece.shift = shift <= UINT32_MAX ? shift : UINT32_MAX;
	vec_push(machine->question->arena, &machine->whole.pieces, piece);
	machine->placed = false;
	machine->depth = 0;
}

static void shuffle(struct machine *machine, uint8_t code)
{
	const struct term *top = pop(machine), *second = pop(machine),
			  *third = code == OP_ROT ? pop(machine) : NULL;

	push(machine, top);
	if (third)
		push(machine, third);
	push(machine, second);
}

/* All but the branches. */
static void execute(struct machine *machine, const struct op *op)
{
	struct arena *arena = machine->question->arena;
	struct term reg = { .kind = TERM_REGISTER, .number = op->number };

	switch (op->code) {
	case OP_ADDR:
		push_new(machine, (struct term){ .kind = TERM_ADDRESS,
						 .number = op->number,
						 .module = machine->module });
		break;
	case OP_CONSTU:
	case OP_CONSTS:
		push_new(machine,
			 (struct term){ .offset = op->code == OP_CONSTU ? (int64_t)op->number
									: op->offset });
		break;
	case OP_BREGX:
		reg.offset = op->offset;
		push_new(machine, reg);
		break;
	case OP_REGVAL_TYPE:
		push_new(machine, reg);
		push_converted(machine, (uint64_t)op->offset);
		break;
	case OP_CONST_TYPE:
		push_typed_constant(machine, op);
		break;
	case OP_FBREG:
		push_frame_base(machine, op->offset);
		break;
	case OP_CALL_FRAME_CFA:
		push_frame_address(machine, 0);
		break;
	case OP_ENTRY_VALUE:
		push_entry_value(machine, op->data);
		break;
	case OP_DEREF:
	case OP_DEREF_SIZE:
		push_load(machine, op->code == OP_DEREF ? machine->question->indexes->arch->word
							: op->number);
		break;
	case OP_DEREF_TYPE:
		push_load(machine, op->number);
		push_converted(machine, (uint64_t)op->offset);
		break;
	case OP_CONVERT:
	case OP_REINTERPRET:
		push_converted(machine, op->number);
		break;
	case OP_DUP:
	case OP_OVER:
		push(machine, peek(machine, op->code == OP_DUP ? 0 : 1));
		break;
	case OP_PICK:
		push(machine, peek(machine, op->number));
		break;
	case OP_DROP:
		pop(machine);
		break;
	case OP_SWAP:
	case OP_ROT:
		shuffle(machine, op->code);
		break;
	case OP_PLUS_UCONST:
		push_new(machine, (struct term){ .offset = (int64_t)op->number });
		operate(machine, OP_PLUS, true);
		break;
	case OP_REGX:
		settle(machine,
		       (struct storage){ .kind = STORAGE_TERM, .term = term_new(arena, reg) });
		break;
	case OP_STACK_VALUE:
		settle(machine, (struct storage){ .kind = STORAGE_TERM, .term = pop(machine) });
		break;
	case OP_IMPLICIT_VALUE:
		settle(machine, (struct storage){ .kind = STORAGE_BYTES, .bytes = op->data });
		break;
	case OP_IMPLICIT_POINTER:
		settle(machine, (struct storage){ .kind = STORAGE_POINTER,
						  .binding = op->number,
						  .offset = op->offset });
		break;
	case OP_PIECE:
	case OP_BIT_PIECE:
		end_piece(machine,
			  op->code == OP_PIECE && op->number <= UINT32_MAX ? 8 * op->number
									   : op->number,
			  (uint64_t)op->offset);
		break;
	case OP_NOP:
		break;
	case OP_UNINIT:
		if (!machine->placed && !machine->depth && machine->whole.pieces.count)
			*vec_last(&machine->whole.pieces) =
				(struct storage){ .why = "is not set yet here",
						  .bits = vec_last(&machine->whole.pieces)->bits };
		else
			give_up(machine, "is not set yet here");
		break;
	case OP_PARAMETER_REF:
		give_up(machine, "was optimised out of this copy's parameters");
		break;
	case OP_LOST_ADDR:
		give_up(machine, "depends on an address outside its object");
		break;
	case OP_UNKNOWN:
		give_up(machine,
			op->number == UNKNOWN_UNTRACKED
				? "has no exact location here: the kernel was compiled without variable tracking (CONFIG_DEBUG_INFO_REDUCED)"
				: unknown);
		break;
	case OP_TLS_ADDRESS:
		give_up(machine, "is thread-local");
		break;
	default:
		if (op->code >= OP_ABS && op->code <= OP_NE)
			operate(machine, op->code,
				op->code != OP_ABS && op->code != OP_NEG && op->code != OP_NOT);
		else
			give_up(machine, unknown);
	}
}

/* Moves the cursor to the operation at a position. */
static struct cursor seek(struct bytes expression, uint64_t position, unsigned *steps)
{
	struct cursor in = cursor_over(expression);

	for (; position && !in.bad && *steps < MAX_STEPS_RUN; position--, ++*steps)
		op_decode(&in);
	return in;
}

/* Where a branch depends on the machine, the rest is run both ways. */
static struct storage run_both(struct machine *machine, struct bytes expression,
			       const struct term *condition, struct cursor taken,
			       struct cursor passed)
{
	struct arena *arena = machine->question->arena;

	machine->forks++;

	struct machine other = *machine;
	struct storage yes = run(&other, expression, taken);

	machine->steps = other.steps;

	struct storage no = run(machine, expression, passed);

	if (yes.why || no.why)
		return yes.why ? yes : no;
	if (yes.kind != STORAGE_TERM || no.kind != STORAGE_TERM)
		return no_storage("is in a place that depends on other values here");
	no.term = term_new(arena, (struct term){ .kind = TERM_OPERATION,
						 .number = OP_SKIP,
						 .left = yes.term,
						 .right = no.term });
	no.term = term_new(arena, (struct term){ .kind = TERM_OPERATION,
						 .number = OP_BRA,
						 .left = condition,
						 .right = no.term });
	return no;
}

/* Whether the rest is one value, so that no piece is lost with it if it cannot be computed. */
static bool can_fork(const struct machine *machine, struct cursor rest)
{
	while (rest.left) {
		uint8_t code = op_decode(&rest).code;

		if (code == OP_PIECE || code == OP_BIT_PIECE)
			return false;
	}
	return !machine->placed && !machine->whole.pieces.count && machine->forks < MAX_FORKS;
}

/* `in` is where in the expression to start. */
static struct storage run(struct machine *machine, struct bytes expression, struct cursor in)
{
	while (in.left) {
		struct op op = op_decode(&in);

		if (in.bad || ++machine->steps > MAX_STEPS_RUN)
			return no_storage(!in.bad && machine->forks ? unfollowed : senseless);
		if (op.code == OP_BRA) {
			const struct term *condition = pop(machine);

			if (!term_is_constant(condition) && can_fork(machine, in))
				return run_both(machine, expression, condition,
						seek(expression, op.number, &machine->steps), in);
			if (!term_is_constant(condition))
				give_up(machine, unfollowed);
			op.code = !machine->placed && condition->offset ? OP_SKIP : OP_NOP;
		}
		if (op.code != OP_SKIP)
			execute(machine, &op);
		else if (!machine->placed)
			in = seek(expression, op.number, &machine->steps);
	}
	if (in.bad || (machine->whole.pieces.count && (machine->placed || machine->depth)))
		return no_storage(senseless);
	machine->whole.kind = STORAGE_PIECES;
	return machine->whole.pieces.count ? machine->whole : piece_so_far(machine);
}

struct storage location_storage(struct question *question, const struct site *site,
				const struct module *module, struct bytes expression)
{
	struct machine machine = { .question = question, .site = site, .module = module };

	return run(&machine, expression, cursor_over(expression));
}
