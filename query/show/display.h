/*
 * How a trace shows a value: a tree with a node for each number and text in it. For a
 * struct pair { int n; char *s; } at register 5, it is
 *
 *	RECORD at REGISTER 5
 *	  n: NUMBER, signed, LOAD 4 bytes at REGISTER 5
 *	  s: NUMBER, a pointer, LOAD 8 bytes at REGISTER 5 + 8
 *	    CHARS at LOAD 8 bytes at REGISTER 5 + 8
 *
 * An engine makes a copy in which the terms read the slots of its records in place of the
 * kernel's registers and memory. One decoder reads all such copies, so all engines show the same.
 */
#ifndef QUERY_SHOW_DISPLAY_H
#define QUERY_SHOW_DISPLAY_H

#include "query/show/formatted.h"

enum display_kind {
	DISPLAY_ABSENT,
	DISPLAY_NUMBER,	 /* `parts`; a pointer to text has that as its one item */
	DISPLAY_CHARS,	 /* up to a NUL in the `size` bytes at `address` */
	DISPLAY_STRING,	 /* text of any length at `address`, or a term that is text itself */
	DISPLAY_LIST,	 /* `items` */
	DISPLAY_RECORD,	 /* `items`, with names */
	DISPLAY_SKIPPED, /* a struct or array within a struct */
};

enum style {
	STYLE_SIGNED,
	STYLE_UNSIGNED,
	STYLE_NATURAL, /* unsigned, in hexadecimal if it is too large to be a count */
	STYLE_HEX,
	STYLE_BOOL,
	STYLE_CHAR,
	STYLE_ENUM,
	STYLE_POINTER,
	STYLE_SYMBOL,
	STYLE_DURATION,
	STYLE_ERRNO,
	STYLE_OCTAL,
	STYLE_NAME, /* these two by a vocabulary */
	STYLE_FLAGS,
	STYLE_IP4,

	/* The rest are for a list whose items make one value, which needs them all. */
	STYLE_IP6,
	STYLE_MAC,
	STYLE_TEXT, /* these two have the items of enum buffer_item */
	STYLE_BYTES,
};

enum buffer_item { BUFFER_LENGTH, BUFFER_CHARS };

struct display {
	enum display_kind kind;
	const char *name;     /* of an argument or member */
	const char *variable; /* that it came from, for messages */
	const char *why;      /* it is absent: a whole message */

	part_vec parts; /* the lowest first */
	enum style style;
	bool is_signed, swapped; /* in C; from the other byte order */
	uint32_t bits;		 /* to show */
	bool measured;		 /* a tally adds it up, and does not tell hits apart by it */
	const struct type *enumeration;
	const struct vocabulary *vocabulary;

	const struct term *address; /* also of a list or record that is in memory; else NULL */
	uint32_t size;
	bool user;    /* that memory is a user program's */
	bool counted; /* chars that a length ends, and not a NUL */
	bool whole;   /* chars that need no NUL, or items of which none is left out */
	VEC(struct display) items;

	/* Only in an engine's copy: */
	uint32_t slot;	/* of chars or a string */
	u64_vec guards; /* slots; if one tells of a fault, that is the value */

	/* Only in an engine's copy of chars: */
	u64_vec end_guards;	  /* if one tells of a fault, only their first page is known */
	u64_vec back_guards;	  /* if there are any, `guards` count only when these fault too */
	const struct term *start; /* their address as it was recorded; or NULL */
	bool has_rest;		  /* they go on in `rest_slot`, which was read by words */
	uint32_t rest_slot;

	/* Only in an engine's copy of a string: its first chars, in case it fails; or NULL. */
	const struct display *fallback;
};

/* `formatted` must outlive the display. Members and elements that the site lacks are absent. */
bool display_of(struct question *question, const struct site *site,
		const struct formatted *formatted, struct display *display);

/* A term's 64 bits, in hexadecimal. `variable` is for messages. */
struct display display_of_address(struct arena *arena, const struct term *address,
				  const char *variable);

/*
 * For an engine that makes its copy of a list or record: has it record each item. Those that it
 * cannot become absent, and the first ERROR_LIMIT cuts off the rest. Fails if none is left.
 */
bool display_record_items(struct question *question, struct display *copy,
			  bool (*record)(void *engine, struct display *item), void *engine);

static inline bool display_is_bulky(const struct display *display)
{
	return display->kind == DISPLAY_LIST || display->kind == DISPLAY_RECORD;
}

static inline bool display_is_buffer(const struct display *display)
{
	return display->style == STYLE_TEXT || display->style == STYLE_BYTES;
}

/* Whether a display is a list whose items make one value. */
static inline bool display_is_joint(const struct display *display)
{
	return display_is_buffer(display) || display->style == STYLE_IP6 ||
	       display->style == STYLE_MAC;
}

/* Whether a test holds for any of the terms that a display reads. */
bool display_has_term(const struct display *display,
		      bool (*test)(const struct term *term, const void *context),
		      const void *context);

/* Whether a trace shows the number with a sign. */
bool display_is_signed(const struct display *display);

/* How many bits of the number can differ. */
unsigned display_width(const struct display *display);

/* The number that a display shows, in the width and sign that it is shown in. */
struct integer display_number(struct arena *arena, const struct display *display);

#endif
