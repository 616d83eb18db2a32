bloomcrawl_library(web . PRIVATE ICU::uc ICU::data PkgConfig::psl PkgConfig::re2 EXPAT::EXPAT
                   ZLIB::ZLIB PkgConfig::isal PkgConfig::brotli PkgConfig::zstd
                   nlohmann_json::nlohmann_json)
add_subdirectory(html)
add_subdirectory(text)
