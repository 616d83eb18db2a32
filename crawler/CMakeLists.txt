add_compile_definitions(BLOOMCRAWL_VERSION="${PROJECT_VERSION}")

# Each folder includes only those above it here. scripts/lint reads the order from this file.
bloomcrawl_library(web web PRIVATE ICU::uc ICU::data PkgConfig::psl EXPAT::EXPAT ZLIB::ZLIB
                   PkgConfig::isal PkgConfig::brotli PkgConfig::zstd PkgConfig::highway
                   nlohmann_json::nlohmann_json)
bloomcrawl_library(text text PUBLIC web PRIVATE PkgConfig::gumbo PkgConfig::re2 ICU::uc)
bloomcrawl_library(console console PUBLIC web)
bloomcrawl_library(lists lists PUBLIC web PRIVATE ICU::uc ZLIB::ZLIB nlohmann_json::nlohmann_json)
bloomcrawl_library(rules rules PUBLIC console lists dedup storage PRIVATE PkgConfig::re2 ICU::uc)
bloomcrawl_library(capture capture PUBLIC rules text)
bloomcrawl_library(job job PUBLIC rules PRIVATE PkgConfig::toml nlohmann_json::nlohmann_json)
bloomcrawl_library(fetch fetch PUBLIC capture job frontier
                   PRIVATE CURL::libcurl OpenSSL::SSL PkgConfig::cares ${libev})
bloomcrawl_library(commit commit PUBLIC job frontier)
bloomcrawl_library(engine engine PUBLIC fetch commit)
bloomcrawl_library(cluster cluster PUBLIC engine
                   PRIVATE PkgConfig::hiredis nlohmann_json::nlohmann_json)
bloomcrawl_library(read read PUBLIC capture job nlohmann_json::nlohmann_json
                   PRIVATE OpenSSL::Crypto PkgConfig::zstd TBB::tbb)
bloomcrawl_library(serve serve PUBLIC dedup PRIVATE Boost::headers)
bloomcrawl_library(ui ui PUBLIC cluster read PRIVATE Boost::headers)
bloomcrawl_library(cli cli PUBLIC ui serve PRIVATE CLI11::CLI11)

add_executable(bloomcrawl main.cpp)
target_link_libraries(bloomcrawl PRIVATE cli)
# Each library that is loaded slows the start.
target_link_options(bloomcrawl PRIVATE LINKER:--as-needed)
