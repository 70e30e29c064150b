/*
 * Where a call leaves a function's parameters, by the calling convention alone.
 *
 * Only what all the 64-bit conventions agree on is used: integers and pointers take
 * the argument registers in turn. Any other type may take none, one or several, so
 * nothing is said of it or of the parameters after it.
 */
#include <elf.h>

#include "indexer/read/reader.h"
#include "schema/expression.h"

enum { MAX_WRAPPERS = 8 };

/* The type that a DIE has, without typedefs and qualifiers. False for void. */
static bool bare_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &found), type) &&
	       dwarf_peel_type(type, type) == 0;
}

/* An integer or a pointer, bare or wrapped as in pte_t, travels in one register. */
static bool takes_one_register(const struct arch *arch, Dwarf_Die *type, unsigned depth)
{
	int size = dwarf_bytesize(type);
	Dwarf_Word encoding = DW_ATE_float;
	Dwarf_Attribute found;
	Dwarf_Die member, inner;

	if (size <= 0 || size > arch->word || depth == MAX_WRAPPERS)
		return false;
	switch (dwarf_tag(type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_enumeration_type:
		return true;
	case DW_TAG_base_type:
		dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &found), &encoding);
		return type_encoding_of(encoding) != ENCODING_FLOAT;
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return dwarf_child(type, &member) == 0 && dwarf_tag(&member) == DW_TAG_member &&
		       bare_type(&member, &inner) && dwarf_bytesize(&inner) == size &&
		       takes_one_register(arch, &inner, depth + 1);
	default:
		return false;
	}
}

/* A result in memory takes the first argument for its address, except on arm64. */
static bool result_spares_arguments(const struct arch *arch, Dwarf_Die *function)
{
	Dwarf_Die type;

	if (arch->machine == EM_AARCH64 || !bare_type(function, &type))
		return true;
	return takes_one_register(arch, &type, 0) &&
	       (arch->returns_small_structs || !dwarf_haschildren(&type) ||
		dwarf_tag(&type) == DW_TAG_enumeration_type);
}

/* Where the argument at this position is. False if that is not known. */
static bool argument_op(const struct arch *arch, uint32_t position, struct op *op)
{
	if (position < arch->argument_count) {
		*op = (struct op){ .code = OP_REGX, .number = arch->arguments[position] };
		return true;
	}

	/* The others follow on the stack, a word each; on x86, above the return address. */
	uint32_t slot = position - arch->argument_count + (arch->machine == EM_X86_64);

	*op = (struct op){ .code = OP_BREGX,
			   .number = arch->stack_pointer,
			   .offset = (int64_t)slot * arch->word };
	return arch->machine == EM_X86_64 || arch->machine == EM_AARCH64 ||
	       arch->machine == EM_RISCV;
}

arrival_vec convention_arrivals(struct reader *reader, Dwarf_Die *declaration)
{
	const struct arch *arch = reader->image->arch;
	arrival_vec arrivals = { 0 };
	struct attributes attributes;
	uint32_t position = 0;
	Dwarf_Die child, type;
	struct op op;

	/* i386 has two conventions, and DWARF does not say which functions are asmlinkage. */
	if (arch->word != 8 || !result_spares_arguments(arch, declaration))
		return arrivals;
	die_each_child (reader, child, declaration) {
		if (die_tag(reader, &child) != DW_TAG_formal_parameter)
			continue;
		if (!bare_type(&child, &type) || !takes_one_register(arch, &type, 0) ||
		    !argument_op(arch, position++, &op))
			break;
		attributes_read(reader, &child, &attributes);

		const struct origin *origin = origin_of(reader, &child, &attributes);

		if (origin)
			vec_push(
				&reader->scratch, &arrivals,
				(struct arrival){ origin->position, expression_of_op(reader, op) });
	}
	return arrivals;
}
