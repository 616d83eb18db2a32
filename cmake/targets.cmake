# Headers that nearly every file includes are compiled once, which takes a third off the build. Each
# file still includes what it uses: the linter reads it without them.
function(bloomcrawl_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt Threads::Threads)
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional>
    <list> <map> <memory> <mutex> <optional> <set> <span> <string> <thread> <unordered_map>
    <unordered_set> <vector> <fmt/format.h> ${ARGN})
endfunction()
bloomcrawl_precompiled(common_headers)

# A static library of every .cpp file under a folder. Further arguments go to target_link_libraries.
function(bloomcrawl_library name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  bloomcrawl_library_of(${name} "${sources}" ${ARGN})
endfunction()

function(bloomcrawl_library_of name sources)
  add_library(${name} STATIC ${sources})
  target_compile_features(${name} PUBLIC cxx_std_23)
  target_precompile_headers(${name} REUSE_FROM common_headers)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC fmt::fmt Threads::Threads ${ARGN})
endfunction()

function(bloomcrawl_compile_as_test name)
  # Test code spends its time being compiled, not being run.
  target_compile_options(${name} PRIVATE -O0)
  if(NOT name STREQUAL "test_headers")
    target_precompile_headers(${name} REUSE_FROM test_headers)
  endif()
endfunction()

# A GoogleTest program of every .cpp file in a folder. Further arguments are libraries to link.
function(bloomcrawl_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  bloomcrawl_compile_as_test(${name})
  target_link_libraries(${name} PRIVATE test_support GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()
