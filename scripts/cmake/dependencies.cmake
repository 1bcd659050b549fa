# Each library is found, or else fetched at a release that the tests have passed with. A fetched
# one gets its target here and not from its own CMakeLists.txt, whose tests and install rules would
# become ours.

include(FetchContent)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

function(provide name target repository tag)
  cmake_parse_arguments(PARSE_ARGV 4 own "" "" "INCLUDE;SOURCES;DEFINE")
  FetchContent_Declare(
    ${name}
    URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz
    DOWNLOAD_EXTRACT_TIMESTAMP ON
    SOURCE_SUBDIR unused
    FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(${name})
  if(TARGET ${target})
    return()
  endif()
  FetchContent_GetProperties(${name} SOURCE_DIR folder)
  list(TRANSFORM own_INCLUDE PREPEND ${folder}/)
  list(TRANSFORM own_SOURCES PREPEND ${folder}/)
  if(own_SOURCES)
    file(GLOB sources ${own_SOURCES})
    add_library(${name}-fetched STATIC ${sources})
    target_include_directories(${name}-fetched PRIVATE ${own_INCLUDE} ${folder}/src)
    target_compile_definitions(${name}-fetched PRIVATE ${own_DEFINE})
    target_compile_options(${name}-fetched PRIVATE -w)
  else()
    add_library(${name}-fetched INTERFACE)
    target_compile_definitions(${name}-fetched INTERFACE ${own_DEFINE})
  endif()
  target_include_directories(${name}-fetched SYSTEM INTERFACE ${own_INCLUDE})
  add_library(${target} ALIAS ${name}-fetched)
endfunction()

find_package(Threads REQUIRED)
provide(CLI11 CLI11::CLI11 CLIUtils/CLI11 v2.1.2 INCLUDE include)
# Header-only, since each shared library adds to the time to start.
provide(fmt fmt::fmt-header-only fmtlib/fmt 9.1.0 INCLUDE include DEFINE FMT_HEADER_ONLY)
provide(simdjson simdjson::simdjson simdjson/simdjson v3.0.1 INCLUDE include
        SOURCES src/simdjson.cpp)
provide(yaml yaml::yaml yaml/libyaml 0.2.5 INCLUDE include SOURCES src/*.c
        DEFINE YAML_VERSION_STRING="0.2.5" YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2
               YAML_VERSION_PATCH=5)
provide(ZLIB ZLIB::ZLIB madler/zlib v1.2.13 INCLUDE .
        SOURCES adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
# Only headers are needed: Beast is nothing else, and libcurl is loaded when --upstream is given.
if(RA_LISTEN)
  find_path(BEAST_INCLUDE_DIR boost/beast/http/parser.hpp)
  find_path(CURL_INCLUDE_DIR curl/curl.h)
  if(NOT BEAST_INCLUDE_DIR OR NOT CURL_INCLUDE_DIR)
    message(WARNING "Without the headers of Boost and libcurl, this build will have no --listen.")
    set(RA_LISTEN OFF)
  endif()
endif()
if(BUILD_TESTING)
  provide(doctest doctest::doctest doctest/doctest v2.4.9 INCLUDE .)
endif()
