cmake_minimum_required(VERSION 4.4)
project(bloomcrawl VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "bloomcrawl needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}: set CXX, and configure a new build folder")
endif()

option(BLOOMCRAWL_TESTS "Build the tests and benchmarks" ON)
option(BLOOMCRAWL_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)
option(BLOOMCRAWL_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and the scan reads every file twice.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${BLOOMCRAWL_WERROR}>:-Werror>)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# The layers. Each links, and includes, only those above it in this list.
# Of storage, dedup needs the files alone, so that its users need no database.
file(GLOB storage_sources CONFIGURE_DEPENDS storage/*.cpp)
list(FILTER storage_sources EXCLUDE REGEX "/(file|folder).cpp$")
bloomcrawl_library_of(files "storage/file.cpp;storage/folder.cpp")
bloomcrawl_library_of(storage "${storage_sources}" PUBLIC files
                      PRIVATE PkgConfig::sqlite PkgConfig::isal PkgConfig::zip OpenSSL::Crypto)
bloomcrawl_library(dedup dedup PUBLIC files PRIVATE PkgConfig::xxhash TBB::tbb)
bloomcrawl_library(frontier frontier PUBLIC dedup storage)
add_subdirectory(crawler)
include(cmake/install.cmake)

add_subdirectory(tests/testweb)
if(BLOOMCRAWL_TESTS OR BLOOMCRAWL_FUZZERS)
  bloomcrawl_library(test_support tests/support PUBLIC files)
endif()
if(BLOOMCRAWL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(BLOOMCRAWL_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
