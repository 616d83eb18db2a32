bloomcrawl_tests(html_tests . html nlohmann_json::nlohmann_json PkgConfig::gumbo PkgConfig::highway
                 ZLIB::ZLIB)
