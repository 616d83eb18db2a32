bloomcrawl_tests(html_tests . html nlohmann_json::nlohmann_json PkgConfig::gumbo PkgConfig::highway
                 ZLIB::ZLIB)
add_subdirectory(${PROJECT_SOURCE_DIR}/tests/bench/micro ${PROJECT_BINARY_DIR}/tests/bench/micro)
