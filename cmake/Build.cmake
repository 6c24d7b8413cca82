# Compiler settings, and the layout of the build tree. It mirrors an installation (bin/,
# libexec/sandproof/, share/sandproof/), so programs find their data in one way in both.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -fstack-protector-strong")

add_compile_definitions(_GNU_SOURCE SANDPROOF_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wvla
                    -Wno-missing-field-initializers)
if(SANDPROOF_WERROR)
  add_compile_options(-Werror)
endif()
include_directories(${PROJECT_SOURCE_DIR})

set(SANDPROOF_BIN ${PROJECT_BINARY_DIR}/bin)
set(SANDPROOF_LIBEXEC ${PROJECT_BINARY_DIR}/libexec/sandproof)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpora ${PROJECT_BINARY_DIR}/share/sandproof SYMBOLIC)

find_package(PkgConfig REQUIRED)

# Whatever links this gets the sanitizer or coverage flags. Static probes cannot take them.
add_library(sandproof-instrument INTERFACE)
separate_arguments(instrument_flags UNIX_COMMAND "${SANDPROOF_INSTRUMENT}")
target_compile_options(sandproof-instrument INTERFACE ${instrument_flags})
target_link_options(sandproof-instrument INTERFACE ${instrument_flags})
