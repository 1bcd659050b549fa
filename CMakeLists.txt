cmake_minimum_required(VERSION 3.25)
project(
  reasoning-alias
  VERSION 0.2.0
  DESCRIPTION "Filter that puts a model's reasoning where the receiver looks for it"
  LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)
option(RA_WERROR "Treat warnings as errors" OFF)
option(RA_SANITIZE "Build with ASan and UBSan, and build the fuzzer (needs clang)" OFF)
option(RA_LISTEN "Build --listen, if Boost and libcurl's headers are found" ON)
option(RA_UNITY "Compile each folder as one unit" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden) # fewer symbols to bind at start-up
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(scripts/cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
                    $<$<BOOL:${RA_WERROR}>:-Werror>)
if(RA_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=address,undefined,fuzzer-no-link)
elseif(CMAKE_BUILD_TYPE STREQUAL Release)
  # One event passes through every layer, so calls across files are worth inlining.
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION LANGUAGES CXX)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    # GCC would clear small structs with `rep stos`, which is slow to start. These save 2 to 4%.
    add_compile_options(-mstringop-strategy=libcall -falign-functions=64 -falign-loops=32)
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*/*.cpp)
if(NOT RA_LISTEN)
  list(FILTER sources EXCLUDE REGEX "src/(net|serve)/[^/]+$")
endif()
add_library(core OBJECT ${sources})
# Each folder is compiled as one unit, since most of a file's time goes to the headers it shares.
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(core PROPERTIES UNITY_BUILD ${RA_UNITY} UNITY_BUILD_MODE GROUP)
target_include_directories(core PUBLIC src)
target_compile_definitions(core PRIVATE RA_VERSION="${PROJECT_VERSION}")
target_link_libraries(core PUBLIC fmt::fmt-header-only Threads::Threads
                      PRIVATE CLI11::CLI11 simdjson::simdjson yaml::yaml ZLIB::ZLIB)

if(RA_LISTEN)
  # Unless it is told, Boost 1.74 uses std::result_of, which libc++ has dropped for C++20.
  target_compile_definitions(core PUBLIC RA_LISTEN BOOST_ASIO_HAS_STD_INVOKE_RESULT)
  target_include_directories(core SYSTEM PUBLIC ${BEAST_INCLUDE_DIR} ${CURL_INCLUDE_DIR})
  target_link_libraries(core PUBLIC ${CMAKE_DL_LIBS})
endif()

add_executable(reasoning-alias src/main.cpp)
target_link_libraries(reasoning-alias PRIVATE core)

include(scripts/cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
