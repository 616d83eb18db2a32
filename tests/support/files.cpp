#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tests {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream out(path, std::ios::binary);
  out << bytes << std::flush;
  if (!out) throw std::runtime_error("cannot write " + path.string());
}

std::optional<std::filesystem::path> test_data(std::string_view folder) {
  const char* root = std::getenv("BLOOMCRAWL_TEST_DATA");
  if (root == nullptr) return std::nullopt;
  auto path = std::filesystem::path(root) / folder;
  if (!std::filesystem::is_directory(path)) return std::nullopt;
  return path;
}

}  // namespace tests
