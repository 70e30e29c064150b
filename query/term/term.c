#include "query/term/term.h"

/* DWARF may use a term many times, so a tree can be far larger than the memory that it takes. */
enum { MOST_VISITS = 4096 };

const struct term *term_new(struct arena *arena, struct term term)
{
	return arena_copy(arena, &term, sizeof(term));
}

const struct term *term_plus(struct arena *arena, const struct term *term, int64_t offset)
{
	struct term sum = *term;

	sum.offset = (int64_t)((uint64_t)sum.offset + (uint64_t)offset);
	return offset ? term_new(arena, sum) : term;
}

static bool is_operation(const struct term *term, enum opcode code)
{
	return term->kind == TERM_OPERATION && term->number == code && !term->offset;
}

/* An offset that is added to such a term wraps around in its own type. */
static bool is_narrower(const struct term *term, uint64_t bits)
{
	return term->kind == TERM_OPERATION && term->type &&
	       (term->type >> VALUE_TYPE_SHIFT) * UINT64_C(8) < bits;
}

/* Compilers spell a narrow variable in a wide register with a mask, two shifts or a conversion. */
const struct term *term_low_bits(const struct term *term, uint64_t bits)
{
	uint64_t mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;

	for (;;) {
		const struct term *left = term->left, *right = term->right;

		if ((is_operation(term, OP_AND) && term_is_constant(right) &&
		     ((uint64_t)right->offset & mask) == mask) ||
		    (is_operation(term, OP_CONVERT) && term->size * UINT64_C(8) >= bits &&
		     !is_narrower(left, bits)))
			term = left;
		else if ((is_operation(term, OP_SHR) || is_operation(term, OP_SHRA)) &&
			 is_operation(left, OP_SHL) && term_is_constant(right) &&
			 term_is_constant(left->right) && right->offset == left->right->offset &&
			 (uint64_t)right->offset < 64 &&
			 (uint64_t)right->offset + bits <= term->size * UINT64_C(8))
			term = left->left;
		else
			return term;
	}
}

const struct term *term_load(struct arena *arena, const struct term *address, uint32_t size,
			     bool user)
{
	return term_new(
		arena,
		(struct term){ .kind = TERM_LOAD, .size = size, .user = user, .left = address });
}

/* `number` is UINT64_MAX for any. */
static bool search(const struct term *term, enum term_kind kind, uint64_t number, unsigned *visits)
{
	return term && ++*visits < MOST_VISITS &&
	       ((term->kind == kind && (number == UINT64_MAX || number == term->number)) ||
		search(term->left, kind, number, visits) ||
		search(term->right, kind, number, visits));
}

static bool equal(const struct term *a, const struct term *b, unsigned *visits)
{
	if (a == b || !a || !b)
		return a == b;
	return ++*visits < MOST_VISITS && a->kind == b->kind && a->size == b->size &&
	       a->type == b->type && a->user == b->user && a->number == b->number &&
	       a->offset == b->offset && a->module == b->module && a->name == b->name &&
	       equal(a->left, b->left, visits) && equal(a->right, b->right, visits);
}

bool terms_equal(const struct term *a, const struct term *b)
{
	return equal(a, b, &(unsigned){ 0 });
}

bool term_has(const struct term *term, enum term_kind kind)
{
	return search(term, kind, UINT64_MAX, &(unsigned){ 0 });
}

bool term_reads_event(const struct term *term, const void *unused)
{
	(void)unused;
	return term_has(term, TERM_EVENT);
}

static bool contains(const struct term *term, const struct term *part, unsigned *visits)
{
	if (!term || ++*visits >= MOST_VISITS)
		return false;

	struct term plain = *term;

	plain.offset = part->offset;
	return terms_equal(&plain, part) || contains(term->left, part, visits) ||
	       contains(term->right, part, visits);
}

bool term_contains(const struct term *term, const struct term *part)
{
	return contains(term, part, &(unsigned){ 0 });
}

bool term_uses_stack(const struct term *term, const struct arch *arch)
{
	return search(term, TERM_REGISTER, arch->stack_pointer, &(unsigned){ 0 });
}

/* As little as possible is kept from the entry, since a kprobe can keep only registers. */
static const struct term *at_entry(struct arena *arena, const struct term *term,
				   const struct arch *arch, unsigned *visits)
{
	if (!term || (!term->left && term->kind != TERM_REGISTER))
		return term;

	struct term copy = *term;

	if (term->kind == TERM_REGISTER || ++*visits >= MOST_VISITS ||
	    (term->kind == TERM_LOAD && term_uses_stack(term, arch))) {
		copy.offset = 0;
		return term_new(arena, (struct term){ .kind = TERM_ENTRY,
						      .offset = term->offset,
						      .left = term_new(arena, copy) });
	}
	copy.left = at_entry(arena, term->left, arch, visits);
	copy.right = at_entry(arena, term->right, arch, visits);
	return term_new(arena, copy);
}

const struct term *term_at_entry(struct arena *arena, const struct term *term,
				 const struct arch *arch)
{
	return at_entry(arena, term, arch, &(unsigned){ 0 });
}
