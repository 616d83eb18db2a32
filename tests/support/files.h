// Real files for tests: scratch folders, whole-file reads and writes, and the public test suites.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include "storage/folder.h"

namespace tests {

using storage::ScratchFolder;

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

// A folder of the public test suites that BLOOMCRAWL_TEST_DATA names, if it is there.
std::optional<std::filesystem::path> test_data(std::string_view folder);

// What a test says when it skips for want of test_data().
inline constexpr const char* no_test_data =
    "set BLOOMCRAWL_TEST_DATA to the folder of public test suites";

}  // namespace tests
