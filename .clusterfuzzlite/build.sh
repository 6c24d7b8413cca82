#!/usr/bin/env bash
# Builds the harnesses for ClusterFuzzLite and OSS-Fuzz, which start it in the root of the source and
# set CC, CXX, CFLAGS, CXXFLAGS, LIB_FUZZING_ENGINE, WORK and OUT.
set -euo pipefail

build=$WORK/sandproof
cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Fuzz -DSANDPROOF_FUZZ_LINKER=CXX \
    -DSANDPROOF_FUZZ_ENGINE="$LIB_FUZZING_ENGINE" -DSANDPROOF_FUZZ_OUTPUT="$build/harnesses" \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags -DCMAKE_BUILD_RPATH="\$ORIGIN/lib"
cmake --build "$build" --target harnesses

mkdir -p "$OUT/lib"
for data in corpora/fuzz/*; do
    name=${data##*/}
    cp "$build/harnesses/$name" "$OUT/$name"
    cp "$data/words.dict" "$OUT/$name.dict"
    printf '%s\n' '[libfuzzer]' max_len=4096 | cat - runner/fuzz/libfuzzer.options >"$OUT/$name.options"
    rm -f "$OUT/${name}_seed_corpus.zip"
    zip -qr "$OUT/${name}_seed_corpus.zip" "$data" -x '*.dict'

    # The machines that run the fuzzers have only the C and C++ runtimes.
    ldd "$build/harnesses/$name" |
        awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so/ { print $3 }' |
        xargs -r cp -L -t "$OUT/lib"
done
