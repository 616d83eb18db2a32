# A static library of every .cpp file in a folder. Further arguments go to target_link_libraries.
function(bloomcrawl_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  bloomcrawl_library_of(${name} "${sources}" ${ARGN})
endfunction()

function(bloomcrawl_library_of name sources)
  add_library(${name} STATIC ${sources})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${name} PUBLIC fmt::fmt Threads::Threads ${ARGN})
endfunction()

# A GoogleTest program of every .cpp file in a folder. Further arguments are libraries to link.
function(bloomcrawl_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  # Test code spends its time being compiled, not being run.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE test_support GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()
