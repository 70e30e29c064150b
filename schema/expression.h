/*
 * Location expressions: DWARF's operations, with DWARF's numbers and meaning,
 * but self-contained. Operands are LEB128 numbers, addresses are the index's,
 * a branch names an operation by its position, and no operand points at a DIE.
 */
#ifndef SCHEMA_EXPRESSION_H
#define SCHEMA_EXPRESSION_H

#include "schema/base/bytes.h"

enum opcode {
	OP_ADDR = 0x03,
	OP_DEREF = 0x06,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_PICK = 0x15,
	OP_SWAP = 0x16,
	OP_ROT = 0x17,
	OP_ABS = 0x19,
	OP_AND = 0x1a,
	OP_DIV = 0x1b,
	OP_MINUS = 0x1c,
	OP_MOD = 0x1d,
	OP_MUL = 0x1e,
	OP_NEG = 0x1f,
	OP_NOT = 0x20,
	OP_OR = 0x21,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_SHRA = 0x26,
	OP_XOR = 0x27,
	OP_BRA = 0x28,
	OP_EQ = 0x29,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_LE = 0x2c,
	OP_LT = 0x2d,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_LIT0 = 0x30,	 /* to 0x4f; read as OP_CONSTU */
	OP_REG0 = 0x50,	 /* to 0x6f; read as OP_REGX */
	OP_BREG0 = 0x70, /* to 0x8f; read as OP_BREGX */
	OP_REGX = 0x90,
	OP_FBREG = 0x91,
	OP_BREGX = 0x92,
	OP_PIECE = 0x93,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
	OP_TLS_ADDRESS = 0x9b,
	OP_CALL_FRAME_CFA = 0x9c,
	OP_BIT_PIECE = 0x9d,	  /* number: size in bits; offset: in bits */
	OP_IMPLICIT_VALUE = 0x9e, /* data: in the target's byte order */
	OP_STACK_VALUE = 0x9f,
	OP_IMPLICIT_POINTER = 0xa0, /* number: 1 + a binding of this body, or 0 if unknown */
	OP_ENTRY_VALUE = 0xa3,	    /* data: an expression */
	OP_CONST_TYPE = 0xa4,	    /* number: a value type; data */
	OP_REGVAL_TYPE = 0xa5,	    /* number: a register; offset: a value type */
	OP_DEREF_TYPE = 0xa6,	    /* number: a size; offset: a value type */
	OP_CONVERT = 0xa8,	    /* number: a value type */
	OP_REINTERPRET = 0xa9,	    /* number: a value type */
	OP_UNINIT = 0xf0,
	OP_PARAMETER_REF = 0xfa, /* a parameter that only the caller knows */
	OP_LOST_ADDR = 0xfe,	 /* an address outside the object */
	OP_UNKNOWN = 0xff,	 /* number: the DWARF operation that the indexer did not know */
};

/* DWARF numbers its six comparisons in a row. */
static inline bool opcode_compares(uint64_t code)
{
	return code >= OP_EQ && code <= OP_NE;
}

/* OP_UNKNOWN's number where the compiler did not track the variable. No operation has it. */
enum { UNKNOWN_UNTRACKED = 256 };

/* A value type is (size in bytes) << 3 | enum type_encoding, or 0 for DWARF's generic type. */
enum { VALUE_TYPE_SHIFT = 3 };

enum { MAX_OPS = 1024 };

struct op {
	uint8_t code;
	uint64_t number;
	int64_t offset;
	struct bytes data;
};

enum operand_bit {
	OPERAND_NONE = 1, /* so that every known operation has a bit */
	OPERAND_NUMBER = 2,
	OPERAND_OFFSET = 4,
	OPERAND_DATA = 8,
};

/* The operands that an operation has, in their order above; 0 if it is not one. */
unsigned op_operands(uint8_t code);

/* Turns the one-byte forms, such as OP_REG0 + 5, into the general ones. */
void op_widen(struct op *op);

/* The value type that an operation names, or 0. */
uint64_t op_value_type(const struct op *op);

void op_encode(struct buffer *out, const struct op *op);

/* An unknown operation spoils the cursor. */
struct op op_decode(struct cursor *in);

#endif
