#include "query/syntax/lookalikes.h"

#include "schema/base/text.h"

const char *lookalike_advice(const char *text)
{
	static const struct {
		const char *character, *advice;
	} lookalikes[] = {
		{ "\u201c", "U+201C is a curly quote; type \" in its place" },
		{ "\u201d", "U+201D is a curly quote; type \" in its place" },
		{ "\u201e", "U+201E is a curly quote; type \" in its place" },
		{ "\u2018", "U+2018 is a curly quote; type ' in its place" },
		{ "\u2019", "U+2019 is a curly quote; type ' in its place" },
		{ "\u00a0", "U+00A0 is a no-break space; type a plain space in its place" },
		{ "\u202f", "U+202F is a no-break space; type a plain space in its place" },
		{ "\u2009", "U+2009 is a thin space; type a plain space in its place" },
		{ "\u3000", "U+3000 is a wide space; type a plain space in its place" },
		{ "\u200b", "U+200B is an invisible space; type the text again" },
		{ "\u00ad", "U+00AD is an invisible hyphen; type the text again" },
		{ "\u2010", "U+2010 is a typeset hyphen; type - in its place" },
		{ "\u2011", "U+2011 is a no-break hyphen; type - in its place" },
		{ "\u2013", "U+2013 is an en dash; type - or -- in its place" },
		{ "\u2014", "U+2014 is an em dash; type - or -- in its place" },
		{ "\u2212", "U+2212 is a minus sign; type - in its place" },
		{ "\u2192", "U+2192 is an arrow; type -> in its place" },
	};

	for (; *text; text++)
		for (size_t i = 0; *text & 0x80 && i < COUNT_OF(lookalikes); i++)
			if (starts_with(text, lookalikes[i].character))
				return lookalikes[i].advice;
	return NULL;
}

bool lookalikes_refuse(const char *text, struct error *error)
{
	/* A file's NUL has become a DEL. In a bare word, either would only fail to match. */
	if (strchr(text, 0x7f))
		return fail(error, ERROR_SYNTAX, "'%s' has a NUL or DEL character; remove it",
			    text);

	/* The advice is added when the error is reported, as for any input that has one. */
	return !lookalike_advice(text) || fail(error, ERROR_SYNTAX, "'%s' is not plain text", text);
}
