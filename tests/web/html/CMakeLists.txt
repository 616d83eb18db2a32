bloomcrawl_tests(html_tests . web nlohmann_json::nlohmann_json PkgConfig::gumbo PkgConfig::highway
                 ZLIB::ZLIB)
