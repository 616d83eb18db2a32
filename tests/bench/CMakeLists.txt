add_subdirectory(../locks locks)
find_library(libbloom bloom REQUIRED)
pkg_check_modules(brotli_encoder REQUIRED IMPORTED_TARGET libbrotlienc)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE test_support test_web dedup nlohmann_json::nlohmann_json
                                    TBB::tbb ${libbloom} web CURL::libcurl PkgConfig::gumbo
                                    ZLIB::ZLIB PkgConfig::brotli_encoder)
target_compile_definitions(bench PRIVATE BLOOMCRAWL_PROGRAM="$<TARGET_FILE:bloomcrawl>"
  OLD_PROGRAM="${PROJECT_BINARY_DIR}/release-0.1.0/bloomcrawl"
  LOCK_METER="$<TARGET_FILE:lock_meter>"
  BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
  WARCIO_PROGRAM="${PROJECT_SOURCE_DIR}/tests/e2e/node_modules/.bin/warcio")
add_dependencies(bench bloomcrawl lock_meter)
# Only the files that time work in process need to be quick.
list(FILTER sources EXCLUDE REGEX "filter_|parts|seen_commands")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
# GCC misreads the casts in TBB's node list, which also uses std::aligned_storage.
set_source_files_properties(filter_speed.cpp PROPERTIES COMPILE_OPTIONS
                            "-Wno-array-bounds;-Wno-deprecated-declarations")
