# A preset, for `cmake -C`: one file with no dependencies, to copy into any Linux image.

set(FETCHCONTENT_TRY_FIND_PACKAGE_MODE NEVER CACHE STRING "Compile the libraries in")
set(CMAKE_EXE_LINKER_FLAGS "-static -s" CACHE STRING "Link statically")
set(RA_LISTEN OFF CACHE BOOL "A static program cannot load libcurl")
set(BUILD_TESTING OFF CACHE BOOL "Build the tests")
