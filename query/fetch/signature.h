/* minisign's public keys and signatures. */
#ifndef QUERY_FETCH_SIGNATURE_H
#define QUERY_FETCH_SIGNATURE_H

#include <sodium.h>

#include "schema/base/bytes.h"

enum { KEY_ID_SIZE = 8 };

struct public_key {
	uint8_t algorithm[2], id[KEY_ID_SIZE], key[crypto_sign_PUBLICKEYBYTES];
};

typedef VEC(struct public_key) key_vec;

/* Those of $PROBEDEX_KEYS, which has keys and the paths of their files, and of KEYS_DIRECTORY. */
key_vec keys_trusted(const char *root, struct arena *arena, string_vec *warnings);

/* One whose comment has been verified. */
struct signature {
	const struct public_key *key;
	uint8_t of_file[crypto_sign_BYTES];
	const char *comment;
};

/* Reads a .minisig file. The error says only why it is not trusted. */
bool signature_read(struct bytes text, const key_vec *keys, struct arena *arena,
		    struct signature *signature, struct error *error);

/* Whether it is of the file with this BLAKE2b hash. */
bool signature_covers(const struct signature *signature,
		      const uint8_t hash[crypto_generichash_BYTES_MAX]);

#endif
