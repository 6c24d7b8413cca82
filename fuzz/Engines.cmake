# Builds the project again for each engine, in fuzz/ENGINE, and puts the harnesses where `sandproof
# fuzz` looks for them. "cmplog" is the second build that AFL++ solves comparisons with.

include(ExternalProject)

set(sanitizers "-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer")
set(unguided ${CMAKE_CURRENT_SOURCE_DIR}/engine/unguided.txt)

# Further arguments are variables for the compiler.
function(fuzz_engine engine compiler instrument)
  find_program(SANDPROOF_FUZZ_CC_${engine} ${compiler})
  if(NOT SANDPROOF_FUZZ_CC_${engine})
    message(WARNING "${compiler} is not installed, so the ${engine} harnesses are not built.")
    return()
  endif()
  ExternalProject_Add(harnesses-${engine}
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${CMAKE_CURRENT_BINARY_DIR}/${engine}
    CMAKE_ARGS -DCMAKE_BUILD_TYPE=Fuzz "-DCMAKE_C_FLAGS_FUZZ=-O2 -gline-tables-only"
               -DCMAKE_C_COMPILER=${SANDPROOF_FUZZ_CC_${engine}}
               -DSANDPROOF_INSTRUMENT=${instrument} -DSANDPROOF_FUZZ_ENGINE=-fsanitize=fuzzer
               -DSANDPROOF_FUZZ_OUTPUT=${SANDPROOF_LIBEXEC}/fuzz/${engine}
               -DSANDPROOF_CJSON_SOURCE=${SANDPROOF_CJSON_SOURCE}
    BUILD_COMMAND ${CMAKE_COMMAND} -E env ${ARGN}
                  ${CMAKE_COMMAND} --build . --target harnesses
    BUILD_ALWAYS ON
    STEP_TARGETS configure
    INSTALL_COMMAND "")
  install(DIRECTORY ${SANDPROOF_LIBEXEC}/fuzz/${engine} DESTINATION libexec/sandproof/fuzz
          USE_SOURCE_PERMISSIONS)
endfunction()

fuzz_engine(libfuzzer clang
            "${sanitizers} -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${unguided}")
fuzz_engine(afl afl-clang-fast "${sanitizers}")
fuzz_engine(cmplog afl-clang-fast "" AFL_LLVM_CMPLOG=1)
