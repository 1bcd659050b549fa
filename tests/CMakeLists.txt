set(CMAKE_UNITY_BUILD ${RA_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_compile_options(-O1) # The tests' own code is not worth the time that more would take.

add_library(test-support OBJECT support/filtering.cpp support/grammar.cpp support/promises.cpp)
target_include_directories(test-support PUBLIC .)
target_link_libraries(test-support PUBLIC core)

set(unit_suites boundaries edits exchange fixtures framers jobs properties serving)
list(TRANSFORM unit_suites REPLACE ".+" "unit/\\0.cpp" OUTPUT_VARIABLE unit_sources)
add_executable(unit-tests unit/main.cpp ${unit_sources})
target_compile_definitions(unit-tests PRIVATE RA_FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
target_link_libraries(unit-tests PRIVATE core test-support doctest::doctest)
foreach(suite ${unit_suites})
  add_test(NAME unit-${suite} COMMAND unit-tests --source-file=*/${suite}.cpp)
endforeach()

# Debian's modules are installed for Debian's interpreter, which need not be the first in PATH.
find_program(PYTHON python3 HINTS /usr/bin)
file(GLOB suites CONFIGURE_DEPENDS command/test_*.py)
foreach(file ${suites})
  cmake_path(GET file STEM module)
  string(REPLACE test_ command- name ${module})
  add_test(NAME ${name} COMMAND ${PYTHON} -B -m unittest -v ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "REASONING_ALIAS=$<TARGET_FILE:reasoning-alias>;CMAKE=${CMAKE_COMMAND};SANITIZED=$<BOOL:${RA_SANITIZE}>;LISTENS=$<BOOL:${RA_LISTEN}>")
endforeach()
set_tests_properties(command-recordings PROPERTIES SKIP_REGULAR_EXPRESSION "skipped 'no recordings'")

add_test(NAME golden-folder COMMAND reasoning-alias -d recorded -o golden --check
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/fixtures/golden-folder)

# Any compiler checks the fuzzer's source. Only clang can link it.
add_library(fuzz-code OBJECT fuzz/targets.cpp)
target_link_libraries(fuzz-code PUBLIC test-support)
if(RA_SANITIZE)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz-code test-support core -fsanitize=fuzzer)
endif()

if(NOT RA_LISTEN)
  set(listener_suites failures forwarding guards record replay restore soak)
  list(TRANSFORM listener_suites PREPEND command-)
  set_tests_properties(${listener_suites} PROPERTIES DISABLED ON)
endif()
