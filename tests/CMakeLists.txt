find_package(GTest REQUIRED)
include(GoogleTest)

bloomcrawl_precompiled(test_headers <gmock/gmock.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)
bloomcrawl_compile_as_test(test_headers)

bloomcrawl_tests(storage_tests storage storage)
bloomcrawl_tests(dedup_tests dedup dedup)
bloomcrawl_tests(frontier_tests frontier frontier)
bloomcrawl_tests(crawler_tests crawler crawler)
target_compile_definitions(crawler_tests PRIVATE BLOOMCRAWL_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
# Here only for the compiler's warnings and the linter; a test builds it against an installed copy.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/docs/example/example.cpp)
target_link_libraries(example PRIVATE dedup)
add_subdirectory(web)
add_subdirectory(e2e)
add_subdirectory(sites)
add_subdirectory(bench)
