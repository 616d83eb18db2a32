add_compile_definitions(BLOOMCRAWL_VERSION="${PROJECT_VERSION}")

add_subdirectory(web)
bloomcrawl_library(fetch fetch PUBLIC web html storage
                   PRIVATE CURL::libcurl OpenSSL::SSL PkgConfig::cares Boost::headers)
bloomcrawl_library(capture capture PUBLIC fetch text)
bloomcrawl_library(cluster cluster PUBLIC web dedup storage
                   PRIVATE PkgConfig::hiredis nlohmann_json::nlohmann_json)
bloomcrawl_library(engine engine PUBLIC capture cluster fetch html frontier
                   PRIVATE OpenSSL::Crypto Boost::headers)
bloomcrawl_library(export export PUBLIC engine text nlohmann_json::nlohmann_json
                   PRIVATE OpenSSL::Crypto PkgConfig::zstd TBB::tbb)
bloomcrawl_library(review review PUBLIC export PRIVATE TBB::tbb)
bloomcrawl_library(serve serve PUBLIC dedup PRIVATE Boost::headers)
bloomcrawl_library(crawler cli PUBLIC engine export review serve
                   PRIVATE CLI11::CLI11 PkgConfig::toml nlohmann_json::nlohmann_json)

add_executable(bloomcrawl main.cpp)
target_link_libraries(bloomcrawl PRIVATE crawler)
