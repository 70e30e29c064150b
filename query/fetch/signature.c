#include "query/fetch/signature.h"

#include <inttypes.h>

#include "query/discovery/servers.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

/* The second line of a .minisig file. */
struct signed_hash {
	uint8_t algorithm[2], id[KEY_ID_SIZE], signature[crypto_sign_BYTES];
};

static bool decode(const char *base64, void *into, size_t size)
{
	size_t got = 0;

	return sodium_base642bin(into, size, base64, strlen(base64), BLANKS, &got, NULL,
				 sodium_base64_VARIANT_ORIGINAL) == 0 &&
	       got == size;
}

static bool add_key(key_vec *keys, const char *word, struct arena *arena)
{
	struct public_key key;

	if (!decode(word, &key, sizeof(key)) || memcmp(key.algorithm, "Ed", 2) != 0)
		return false;
	vec_push(arena, keys, key);
	return true;
}

/* False if there is no such file. */
static bool add_file(key_vec *keys, const char *path, struct arena *arena, string_vec *warnings)
{
	uint32_t known = keys->count, warned = warnings->count;
	const char *text = setting_read(path, arena, warnings);

	if (!text)
		return warnings->count > warned;

	string_vec words = setting_words(text, arena);

	vec_each (word, &words)
		add_key(keys, *word, arena);
	if (keys->count == known)
		vec_push(arena, warnings,
			 arena_printf(arena,
				      "%s has no public key of minisign's; put the .pub file there",
				      path));
	return true;
}

key_vec keys_trusted(const char *root, struct arena *arena, string_vec *warnings)
{
	const char *listed = secure_getenv("PROBEDEX_KEYS");
	string_vec words = setting_words(listed ? listed : "", arena);
	key_vec keys = { 0 };
	string_vec files = paths_matching(arena_join(arena, root, KEYS_DIRECTORY "/*"), arena);
	bool is_understood = true;

	/* The variable may hold all of a .pub file, with its comment. */
	vec_each (word, &words)
		if (!add_key(&keys, *word, arena) && !add_file(&keys, *word, arena, warnings))
			is_understood = false;
	if (!is_understood && !keys.count)
		vec_push(
			arena, warnings,
			"PROBEDEX_KEYS has neither a public key of minisign's nor the path of one");
	vec_each (file, &files)
		add_file(&keys, *file, arena, warnings);
	return keys;
}

bool signature_read(struct bytes text, const key_vec *keys, struct arena *arena,
		    struct signature *signature, struct error *error)
{
	static const char label[] = "trusted comment: ";
	string_vec lines = text_split_lines(
		arena_strndup(arena, text.size ? (const char *)text.at : "", text.size), arena);
	struct buffer message = { .arena = arena };
	struct signed_hash first;
	uint8_t of_comment[crypto_sign_BYTES];

	if (lines.count < 4 || !decode(lines.at[1], &first, sizeof(first)) ||
	    memcmp(first.algorithm, "ED", 2) != 0 || !starts_with(lines.at[2], label) ||
	    !decode(lines.at[3], of_comment, sizeof(of_comment)))
		return fail(error, ERROR_BAD_INDEX, "it is no signature of minisign's");
	*signature = (struct signature){ .comment = lines.at[2] + strlen(label) };
	memcpy(signature->of_file, first.signature, sizeof(signature->of_file));
	put_raw(&message, first.signature, sizeof(first.signature));
	put_raw(&message, signature->comment, strlen(signature->comment));

	struct cursor id = cursor_over((struct bytes){ first.id, KEY_ID_SIZE });

	error_set(error, ERROR_BAD_INDEX,
		  "its key %016" PRIX64
		  " is not trusted; if it should be, put it in " KEYS_DIRECTORY " or PROBEDEX_KEYS",
		  get_fixed(&id, KEY_ID_SIZE, false));
	vec_each (key, keys) {
		if (memcmp(key->id, first.id, KEY_ID_SIZE) != 0)
			continue;
		signature->key = key;
		if (crypto_sign_verify_detached(of_comment, message.at, message.size, key->key) ==
		    0)
			return true;
		error_set(error, ERROR_BAD_INDEX, "its signature has been altered");
	}
	return false;
}

bool signature_covers(const struct signature *signature,
		      const uint8_t hash[crypto_generichash_BYTES_MAX])
{
	return crypto_sign_verify_detached(signature->of_file, hash, crypto_generichash_BYTES_MAX,
					   signature->key->key) == 0;
}
