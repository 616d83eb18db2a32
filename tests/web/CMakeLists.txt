pkg_check_modules(brotli_encoder REQUIRED IMPORTED_TARGET libbrotlienc)
bloomcrawl_tests(web_tests . rules nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB
                 PkgConfig::brotli_encoder PkgConfig::zstd)
add_subdirectory(html)
