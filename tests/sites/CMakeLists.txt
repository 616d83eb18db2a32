file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(site_tests ${sources} ../e2e/job.cpp ../e2e/warc_reader.cpp)
bloomcrawl_compile_as_test(site_tests)
target_link_libraries(site_tests PRIVATE test_support test_web GTest::gmock GTest::gtest_main
                      nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB)
target_compile_definitions(site_tests PRIVATE BLOOMCRAWL_PROGRAM="$<TARGET_FILE:bloomcrawl>"
  FAULTS_LIBRARY="$<TARGET_FILE:faults>" SITE_PROGRAM="${CMAKE_CURRENT_SOURCE_DIR}/site")
add_dependencies(site_tests bloomcrawl)
# The other two sites need packages that only `make test-sites` installs.
gtest_discover_tests(site_tests TEST_FILTER "*DokuWiki*" NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
