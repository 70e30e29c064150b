#include "indexer/code/instructions.h"

#include <elf.h>

/*
 * x86: what follows each opcode, sixteen opcodes a row.
 *
 *	.  nothing		m  ModRM		p  it is a prefix
 *	b  one byte		B  ModRM, one byte	2  a second opcode byte
 *	z  two or four bytes	Z  ModRM, two or four	3  a third, then ModRM
 *	v  two, four or eight	g  ModRM; TEST has more	A  a third, then as B
 *	o  an address		f  ModRM; may jump	V  it is a VEX prefix
 *	e  three bytes		c  a call's distance	x  not understood
 *	j  k  a branch's distance, short or long	r  R  a return, bare or with two bytes
 *	J  K  a jump's distance, short or long		n  ModRM; a no-op or endbr
 */
/* clang-format off */
static const char one_byte[] =
	"mmmmbz..mmmmbz.2" "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp................." "................" "..xmppppzZbB...." "jjjjjjjjjjjjjjjjBZBBmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvvBBRrVVBZe.Rr.b.r" "mmmmbb..mmmmmmmm" "jjjjbbbbcKxJ...." "p.pp..gg......mf";
static const char two_byte[] =
	"mmmmx.....x.xm.B" "mmmmmmmmmmmmmmnn" "mmmmxxxxmmmmmmmm" "......x.3xAxxxxxmmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmmkkkkkkkkkkkkkkkk" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmmmmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

struct x86 {
	struct cursor in;
	uint8_t opcode;
	unsigned operand_size, address_size;
	bool wide; /* REX.W */
};

/* Skips a ModRM byte and what it calls for, and returns its middle field. */
static unsigned skip_modrm(struct cursor *in)
{
	uint8_t modrm = get_byte(in);
	unsigned mode = modrm >> 6, base = modrm & 7;

	if (mode != 3 && base == 4)
		base = get_byte(in) & 7;
	if (mode == 1)
		get_raw(in, 1);
	else if (mode == 2 || (mode == 0 && base == 5))
		get_raw(in, 4);
	return modrm >> 3 & 7;
}

/* Reads the prefixes and the opcode, and returns its letter. */
static char get_opcode(struct x86 *x86, bool long_mode)
{
	struct cursor *in = &x86->in;

	for (;;) {
		x86->opcode = get_byte(in);
		if (long_mode && (x86->opcode & 0xf0) == 0x40)
			x86->wide = x86->opcode & 8;
		else if (x86->opcode == 0x66)
			x86->operand_size = 2;
		else if (x86->opcode == 0x67)
			x86->address_size /= 2;
		else if (one_byte[x86->opcode] != 'p')
			break;
	}

	char letter = one_byte[x86->opcode];

	if (letter == 'V') {
		unsigned map = x86->opcode == 0xc4 ? get_byte(in) & 31 : 1;

		get_byte(in);
		letter = "23A"[map == 1 || map == 2 ? map - 1 : 2];
	} else if (letter == '2' && in->left && (*in->at == 0x38 || *in->at == 0x3a)) {
		letter = two_byte[get_byte(in)];
	}
	if (letter == '2')
		return two_byte[get_byte(in)];
	if (letter == '3' || letter == 'A') {
		get_byte(in);
		return letter == '3' ? 'm' : 'B';
	}
	return letter;
}

static struct instruction decode_x86(struct bytes code, const struct arch *arch)
{
	struct x86 x86 = { .in = cursor_over(code), .operand_size = 4, .address_size = arch->word };
	char letter = get_opcode(&x86, arch->word == 8);
	unsigned sized = x86.wide ? 4 : x86.operand_size, immediate = 0, field = 0;
	struct instruction instruction = { 0 };

	switch (letter) {
	case 'm':
	case 'B':
	case 'Z':
	case 'g':
	case 'f':
	case 'n':
		field = skip_modrm(&x86.in);
		break;
	default:
		break;
	}
	switch (letter) {
	case 'b':
	case 'B':
	case 'j':
	case 'J':
		immediate = 1;
		break;
	case 'R':
		immediate = 2;
		break;
	case 'e':
		immediate = 3;
		break;
	case 'c':
	case 'k':
	case 'K':
		immediate = 4;
		break;
	case 'z':
	case 'Z':
		immediate = sized;
		break;
	case 'v':
		immediate = x86.wide ? 8 : sized;
		break;
	case 'o':
		immediate = x86.address_size;
		break;
	case 'g':
		immediate = x86.opcode & 1 ? sized : 1;
		if (field > 1)
			immediate = 0;
		break;
	case 'x':
		return instruction;
	default:
		break;
	}

	uint64_t value = get_fixed(&x86.in, immediate, false);

	instruction.length = x86.in.bad ? 0 : (uint32_t)(code.size - x86.in.left);
	if (letter == 'j' || letter == 'k' || letter == 'J' || letter == 'K') {
		instruction.flow = letter == 'j' || letter == 'k' ? FLOW_BRANCH : FLOW_JUMP;
		instruction.distance = instruction.length + sign_extend(value, 8 * immediate);
	} else if (letter == 'c') {
		instruction.calls = CALLS_TARGET;
		instruction.distance = instruction.length + sign_extend(value, 32);
	} else if (letter == 'f' && (field == 2 || field == 3)) {
		instruction.calls = CALLS_INDIRECTLY;
	} else if (letter == 'r' || letter == 'R') {
		instruction.flow = FLOW_STOP;
	} else if (letter == 'f' && (field == 4 || field == 5)) {
		instruction.flow = FLOW_INDIRECT;
	} else if (letter == 'n' || x86.opcode == 0x90 || x86.opcode == 0xcc) {
		instruction.flow = FLOW_FILLER;
	}
	instruction.traps = instruction.length == 2 && code.at[0] == 0x0f && code.at[1] == 0x0b;
	return instruction;
}

/* It has `notrack`, indexes a table at a fixed address, or goes to a sum of two registers. */
static bool is_x86_switch(struct bytes before, struct bytes jump)
{
	size_t rex = (jump.at[0] & 0xf0) == 0x40;

	if (jump.at[0] == 0x3e)
		return true;
	if (jump.size == rex + 7 && jump.at[rex + 1] == 0x24)
		return (jump.at[rex + 2] & 0x87) == 0x85;
	return jump.size == rex + 2 && before.size == 3 && (before.at[0] & 0xf8) == 0x48 &&
	       before.at[1] == 0x01 && (before.at[2] & 0xc7) == (jump.at[rex + 1] & 0xc7);
}

/* Instructions whose bits under `mask` are `pattern`. */
struct form {
	uint32_t mask, pattern;
	enum flow flow;
	uint8_t shift, bits; /* of the distance */
};

/* `unit` is what the distance counts. */
static struct instruction match(const struct form *forms, uint64_t word, uint32_t length, int unit)
{
	for (; forms->mask; forms++)
		if ((word & forms->mask) == forms->pattern)
			return (struct instruction){
				length, forms->flow,
				forms->bits ? unit * sign_extend(word >> forms->shift, forms->bits)
					    : 0,
				CALLS_NOTHING, false
			};
	return (struct instruction){ .length = length };
}

/* Zero if there are too few bytes. */
static uint64_t word_of(struct bytes code)
{
	struct cursor in = cursor_over(code);

	return get_fixed(&in, 4, false);
}

static struct instruction decode_words(const struct form *forms, struct bytes code)
{
	return match(forms, word_of(code), code.size < 4 ? 0 : 4, 4);
}

static struct instruction decode_arm64(struct bytes code, const struct arch *arch)
{
	static const struct form forms[] = {
		{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 },	 /* b */
		{ 0xff000000, 0x54000000, FLOW_BRANCH, 5, 19 },	 /* b.cond */
		{ 0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19 },	 /* cbz, cbnz */
		{ 0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14 },	 /* tbz, tbnz */
		{ 0xfeff0000, 0xd61f0000, FLOW_INDIRECT, 0, 0 }, /* br */
		{ 0xffff0000, 0xd65f0000, FLOW_STOP, 0, 0 },	 /* ret */
		{ 0xffffffff, 0xd503201f, FLOW_FILLER, 0, 0 },	 /* nop */
		{ 0xffffff3f, 0xd503241f, FLOW_FILLER, 0, 0 },	 /* bti */
		{ 0 },
	};

	uint64_t word = word_of(code);

	(void)arch;
	if ((word & 0xfc000000) == 0x94000000) /* bl */
		return (struct instruction){ 4, FLOW_ON, 4 * sign_extend(word, 26), CALLS_TARGET,
					     false };
	if ((word & 0xfeff0000) == 0xd63f0000) /* blr */
		return (struct instruction){ 4, FLOW_ON, 0, CALLS_INDIRECTLY, false };
	if ((word & 0xffe0001f) == 0xd4200000) /* brk */
		return (struct instruction){ .length = 4, .traps = true };
	return decode_words(forms, code);
}

/* It goes to a sum of two registers. */
static bool is_arm64_switch(struct bytes before, struct bytes jump)
{
	uint64_t add = word_of(before);

	return add >> 24 == 0x8b && (add & 31) == (word_of(jump) >> 5 & 31);
}

bool arm64_is_steppable(uint32_t word, unsigned *guarded)
{
	enum { GUARDED_AFTER_LOAD = 32 };
	static const struct {
		uint32_t mask, pattern;
		bool steppable;
	} forms[] = {
		{ 0xffffffff, 0xd503201f, true },  /* nop */
		{ 0xffffff3f, 0xd503241f, true },  /* bti */
		{ 0xffffff9f, 0xd503231f, true },  /* signing the return address */
		{ 0xffffff9f, 0xd503211f, true },  /* signing x17 */
		{ 0xffffffff, 0xd50320ff, true },  /* xpaclri */
		{ 0xfffff01f, 0xd503201f, false }, /* any other hint */
		{ 0xfff8f01f, 0xd500401f, false }, /* msr of an immediate */
		{ 0xfff00000, 0xd5100000, false }, /* msr of a register */
		{ 0xffffffe0, 0xd53b4220, false }, /* mrs of the interrupt mask */
		{ 0xff000000, 0xd4000000, false }, /* brk, svc, hvc */
		{ 0xff9ffc00, 0xd61f0000, true },  /* br, blr, ret */
		{ 0xfe000000, 0xd6000000, false }, /* eret, and branches that authenticate */
		{ 0x3f800000, 0x08000000, false }, /* exclusives */
	};
	bool steppable = !*guarded;

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if ((word & forms[i].mask) == forms[i].pattern) {
			steppable &= forms[i].steppable;
			break;
		}
	}

	/* The kernel takes any load that is exclusive or acquires to start an atomic sequence. */
	if ((word & 0x3f000000) == 0x08000000)
		*guarded = word & 0x00400000 ? GUARDED_AFTER_LOAD : 0;
	else if (*guarded)
		--*guarded;
	return steppable;
}

static struct instruction decode_ppc64le(struct bytes code, const struct arch *arch)
{
	static const struct form forms[] = {
		{ 0xfc000003, 0x48000000, FLOW_JUMP, 2, 24 },	 /* b */
		{ 0xfc000003, 0x40000000, FLOW_BRANCH, 2, 14 },	 /* bc */
		{ 0xffffffff, 0x4e800420, FLOW_INDIRECT, 0, 0 }, /* bctr */
		{ 0xffffffff, 0x4e800020, FLOW_STOP, 0, 0 },	 /* blr */
		{ 0xffffffff, 0x60000000, FLOW_FILLER, 0, 0 },	 /* nop */
		{ 0 },
	};

	(void)arch;
	return decode_words(forms, code);
}

/* The first two bits give the length. The forms are of the first four bytes, or the only two. */
static struct instruction decode_s390x(struct bytes code, const struct arch *arch)
{
	static const struct form forms[] = {
		{ 0xffff0000, 0x07fe0000, FLOW_STOP, 0, 0 },	 /* br %r14 */
		{ 0xfff00000, 0x07000000, FLOW_FILLER, 0, 0 },	 /* nopr */
		{ 0xffff0000, 0x47000000, FLOW_FILLER, 0, 0 },	 /* nop */
		{ 0xffff0000, 0xc0040000, FLOW_FILLER, 0, 0 },	 /* jgnop */
		{ 0xfff00000, 0x07f00000, FLOW_INDIRECT, 0, 0 }, /* br */
		{ 0xffff0000, 0xa7f40000, FLOW_JUMP, 0, 16 },	 /* j */
		{ 0xff0f0000, 0xa7040000, FLOW_BRANCH, 0, 16 },	 /* brc */
		{ 0xff0e0000, 0xa7060000, FLOW_BRANCH, 0, 16 },	 /* brct, brctg */
		{ 0xfe000000, 0x84000000, FLOW_BRANCH, 0, 16 },	 /* brxh, brxle */
		{ 0xffff0000, 0xc0f40000, FLOW_JUMP, 0, 0 },	 /* jg */
		{ 0xff0f0000, 0xc0040000, FLOW_BRANCH, 0, 0 },	 /* brcl */
		{ 0 },
	};
	static const uint8_t comparing_branches[] = { 0x44, 0x45, 0x64, 0x65, 0x76,
						      0x77, 0x7c, 0x7d, 0x7e, 0x7f };
	static const uint8_t lengths[] = { 2, 4, 4, 6 }; /* by the top two bits */
	uint32_t length = lengths[code.size ? code.at[0] >> 6 : 0];
	struct cursor in = cursor_over(code);
	uint64_t bytes = get_fixed(&in, length, arch->big_endian) << 8 * (6 - length);
	struct instruction instruction = match(forms, bytes >> 16, in.bad ? 0 : length, 2);

	if (bytes >> 40 == 0xc0)
		instruction.distance = 2 * sign_extend(bytes, 32);
	if (bytes >> 40 == 0xec &&
	    memchr(comparing_branches, (int)(bytes & 0xff), sizeof(comparing_branches)))
		instruction =
			(struct instruction){ length, FLOW_BRANCH, 2 * sign_extend(bytes >> 16, 16),
					      CALLS_NOTHING, false };
	return instruction;
}

/* RISC-V scatters a distance: `order` says which bit of the word is bit 1, 2, ... of it. */
static int64_t gather_distance(uint64_t word, const char *order)
{
	uint64_t distance = 0;
	unsigned bits = 1;

	for (; *order; order++)
		distance |= (word >> *order & 1) << bits++;
	return sign_extend(distance, bits);
}

static struct instruction decode_riscv64(struct bytes code, const struct arch *arch)
{
	static const struct form forms[] = {
		{ 0x00000fff, 0x0000006f, FLOW_JUMP, 0, 0 },	 /* j */
		{ 0x0000007f, 0x00000063, FLOW_BRANCH, 0, 0 },	 /* beq and its like */
		{ 0xffffffff, 0x00008067, FLOW_STOP, 0, 0 },	 /* ret */
		{ 0x00000fff, 0x00000067, FLOW_INDIRECT, 0, 0 }, /* jr */
		{ 0xffffffff, 0x00000013, FLOW_FILLER, 0, 0 },	 /* nop */
		{ 0x0000e003, 0x0000a001, FLOW_JUMP, 0, 0 },	 /* c.j */
		{ 0x0000c003, 0x0000c001, FLOW_BRANCH, 0, 0 },	 /* c.beqz, c.bnez */
		{ 0xffffffff, 0x00008082, FLOW_STOP, 0, 0 },	 /* c.ret */
		{ 0x0000f07f, 0x00008002, FLOW_INDIRECT, 0, 0 }, /* c.jr */
		{ 0xffffffff, 0x00000001, FLOW_FILLER, 0, 0 },	 /* c.nop */
		{ 0 },
	};
	static const char jump[] = { 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 20,
				     12, 13, 14, 15, 16, 17, 18, 19, 31, 0 };
	static const char branch[] = { 8, 9, 10, 11, 25, 26, 27, 28, 29, 30, 7, 31, 0 };
	static const char short_jump[] = { 3, 4, 5, 11, 2, 7, 6, 9, 10, 8, 12, 0 };
	static const char short_branch[] = { 3, 4, 10, 11, 2, 5, 6, 12, 0 };
	uint32_t length = code.size && (code.at[0] & 3) == 3 ? 4 : 2;
	struct cursor in = cursor_over(code);
	uint64_t word = get_fixed(&in, length, arch->big_endian);
	struct instruction instruction = match(forms, word, in.bad ? 0 : length, 0);

	if (instruction.flow == FLOW_JUMP)
		instruction.distance = gather_distance(word, length == 4 ? jump : short_jump);
	if (instruction.flow == FLOW_BRANCH)
		instruction.distance = gather_distance(word, length == 4 ? branch : short_branch);
	return instruction;
}

const struct instruction_set *instruction_set_of(const struct arch *arch)
{
	static const struct instruction_set sets[] = {
		{ EM_X86_64, decode_x86, ADDEND_FROM_END, is_x86_switch },
		{ EM_386, decode_x86, ADDEND_FROM_END, is_x86_switch },
		{ EM_AARCH64, decode_arm64, ADDEND_PLAIN, is_arm64_switch },
		{ EM_PPC64, decode_ppc64le, ADDEND_PLAIN, NULL },
		{ EM_RISCV, decode_riscv64, ADDEND_PLAIN, NULL },
		{ EM_S390, decode_s390x, ADDEND_FROM_START, NULL },
	};

	for (size_t i = 0; i < COUNT_OF(sets); i++)
		if (sets[i].machine == arch->machine)
			return &sets[i];
	return NULL;
}

uint64_t instruction_target(const struct instruction_set *set, const struct image *image,
			    uint64_t address, struct instruction instruction, const char **import)
{
	uint64_t end = address + instruction.length;
	const struct relocation *relocation = image_relocation(image, address, end);

	*import = relocation ? relocation->import : NULL;
	if (!relocation)
		return address + (uint64_t)instruction.distance;
	if (relocation->target == NO_ADDRESS || set->addend == ADDEND_PLAIN)
		return relocation->target;
	return relocation->target +
	       ((set->addend == ADDEND_FROM_END ? end : address) - relocation->address);
}
