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
	"mmmmbz..mmmmbz.2" "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp."
	"................" "................" "..xmppppzZbB...." "jjjjjjjjjjjjjjjj"
	"BZBBmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
	"BBRrVVBZe.Rr.b.r" "mmmmbb..mmmmmmmm" "jjjjbbbbcKxJ...." "p.pp..gg......mf";
static const char two_byte[] =
	"mmmmx.....x.xm.B" "mmmmmmmmmmmmmmnn" "mmmmxxxxmmmmmmmm" "......x.3xAxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
	"kkkkkkkkkkkkkkkk" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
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
	get_raw(in, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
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
		letter = map == 1 ? '2' : map == 2 ? '3' : 'A';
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
		immediate = field > 1 ? 0 : x86.opcode & 1 ? sized : 1;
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
	} else if (letter == 'r' || letter == 'R') {
		instruction.flow = FLOW_STOP;
	} else if (letter == 'f' && (field == 4 || field == 5)) {
		instruction.flow = FLOW_INDIRECT;
	} else if (letter == 'n' || x86.opcode == 0x90 || x86.opcode == 0xcc) {
		instruction.flow = FLOW_FILLER;
	}
	return instruction;
}

static struct instruction decode_arm64(struct bytes code, const struct arch *arch)
{
	static const struct {
		uint32_t mask, pattern;
		enum flow flow;
		uint8_t shift, bits; /* of the distance, which counts instructions */
	} forms[] = {
		{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 },	 /* b */
		{ 0xff000000, 0x54000000, FLOW_BRANCH, 5, 19 },	 /* b.cond */
		{ 0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19 },	 /* cbz, cbnz */
		{ 0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14 },	 /* tbz, tbnz */
		{ 0xfeff0000, 0xd61f0000, FLOW_INDIRECT, 0, 1 }, /* br */
		{ 0xffff0000, 0xd65f0000, FLOW_STOP, 0, 1 },	 /* ret */
		{ 0xffffffff, 0xd503201f, FLOW_FILLER, 0, 1 },	 /* nop */
		{ 0xffffff3f, 0xd503241f, FLOW_FILLER, 0, 1 },	 /* bti */
	};
	struct cursor in = cursor_over(code);
	uint64_t word = get_fixed(&in, 4, arch->big_endian);

	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if ((word & forms[i].mask) == forms[i].pattern)
			return (struct instruction){ 4, forms[i].flow,
						     4 * sign_extend(word >> forms[i].shift,
								     forms[i].bits) };
	return (struct instruction){ .length = in.bad ? 0 : 4 };
}

const struct instruction_set *instruction_set_of(const struct arch *arch)
{
	static const struct instruction_set x86 = { decode_x86, true },
					    arm64 = { decode_arm64, false };

	switch (arch->machine) {
	case EM_X86_64:
	case EM_386:
		return &x86;
	case EM_AARCH64:
		return &arm64;
	default:
		return NULL;
	}
}
