/* SHA-256 (FIPS 180-4). It needs only libc, because the static probes seal their output with it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SHA256_HEX_SIZE 65

struct sha256 {
    uint32_t state[8];
    uint64_t size;
    unsigned char block[64];
};

void sha256_start(struct sha256 *hash);
void sha256_add(struct sha256 *hash, const void *bytes, size_t size);

/* The digest of all that was added so far. More may be added afterwards. */
void sha256_hex(const struct sha256 *hash, char hex[SHA256_HEX_SIZE]);

void sha256_hex_of(const void *bytes, size_t size, char hex[SHA256_HEX_SIZE]);
