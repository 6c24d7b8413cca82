#include "lib/sha256.h"
#include "unit.h"

START_TEST(matches_the_published_vectors)
{
    char hex[SHA256_HEX_SIZE];
    struct sha256 hash;

    sha256_hex_of("abc", 3, hex);
    ck_assert_str_eq(hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    sha256_hex_of("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 56, hex);
    ck_assert_str_eq(hex, "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");

    sha256_start(&hash);
    for (int i = 0; i < 100000; i++)
        sha256_add(&hash, "aaaaaaaaaa", 10);
    sha256_hex(&hash, hex);
    ck_assert_str_eq(hex, "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

UNIT_TESTS("sha256", matches_the_published_vectors)
