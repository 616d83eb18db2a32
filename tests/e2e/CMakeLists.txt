add_subdirectory(../faults faults)

pkg_check_modules(brotli_encoder REQUIRED IMPORTED_TARGET libbrotlienc)
bloomcrawl_tests(e2e_tests . test_web storage nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB
                 PkgConfig::brotli_encoder PkgConfig::zstd ICU::uc)
target_compile_definitions(e2e_tests PRIVATE
  BLOOMCRAWL_PROGRAM="$<TARGET_FILE:bloomcrawl>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  CMAKE_PROGRAM="${CMAKE_COMMAND}"
  TESTWEB_PROGRAM="$<TARGET_FILE:testweb>"
  FAULTS_LIBRARY="$<TARGET_FILE:faults>"
  WARCIO_PROGRAM="${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.bin/warcio")
add_dependencies(e2e_tests bloomcrawl testweb faults)
