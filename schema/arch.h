/* Everything in which architectures differ for a probe, as one table. */
#ifndef SCHEMA_ARCH_H
#define SCHEMA_ARCH_H

#include <stdbool.h>
#include <stdint.h>

/* No architecture has smaller pages, or maps the first. */
enum { SMALLEST_PAGE = 4096 };

struct arch {
	const char *name;
	uint16_t machine; /* ELF's e_machine */
	uint8_t word;	  /* bytes in a pointer */
	bool big_endian;
	bool returns_small_structs; /* in the register that $retval reads */
	uint8_t stack_pointer;	    /* DWARF register numbers */
	uint16_t red_zone;	    /* bytes below the stack pointer that a function may use */
	uint8_t entry_slack;	    /* a return probe may be this far into a function */
	uint8_t argument_count;
	uint8_t arguments[8];	     /* the registers that $arg1, $arg2, ... read */
	const char *registers[33];   /* the kernel's names, by DWARF number */
	const char *other_registers; /* more names that it knows, each between blanks */
};

/* NULL if there is none. */
const struct arch *arch_named(const char *name);
const struct arch *arch_of_elf(uint16_t machine, uint8_t word, bool big_endian);

/* The kernel's name for a DWARF register, or NULL if a probe cannot read it. */
const char *arch_register(const struct arch *arch, uint64_t number);

/* Whether the kernel knows `%name`. */
bool arch_has_register(const struct arch *arch, const char *name);

#endif
