/*
 * The text in which tracefs describes a record:
 *
 *	ID: 1502
 *		field:u64 __0[2];	offset:16;	size:16;	signed:0;
 *
 * libtraceevent's parser is not used, since it refuses an event that has an array of strings.
 */
#ifndef QUERY_ENGINE_TRACEFS_EVENT_FORMAT_H
#define QUERY_ENGINE_TRACEFS_EVENT_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/* 0 if there is none. */
uint16_t event_format_id(const char *format);

/* False if there is no such field. */
bool event_format_offset(const char *format, const char *field, uint32_t *offset);

/* The bytes in the kernel's long, from the text of events/header_page; or 0. */
uint32_t event_format_word(const char *header_page);

#endif
