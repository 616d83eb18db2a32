#include "storage/warc_parser.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace storage {
namespace {

constexpr std::string_view magic = "WARC/";
constexpr size_t longest_head = 1 << 20;

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

bool holds_http(const WarcRecord& record) {
  const std::string_view type = record.field("content-type");
  return type.starts_with("application/http") ||
         (type.empty() && record.field("warc-type") == "response");
}

}  // namespace

bool WarcParser::read(std::string_view& input, const PayloadSink& take) {
  if (state_ == State::fields) {
    if (head_.empty()) input.remove_prefix(std::min(input.size(), input.find_first_not_of("\r\n")));
    const bool is_whole = gather_head(input);
    if (!magic.starts_with(std::string_view(head_).substr(0, magic.size()))) {
      throw Fault("it is not a WARC record");
    }
    if (!is_whole) return false;
    parse_fields();
    state_ = holds_http(record_) ? State::http_head : State::payload;
  }
  const auto take_block = [&](size_t size) {
    input.remove_prefix(size);
    block_left_ -= size;
  };
  if (state_ == State::http_head) {
    const std::string_view block = input.substr(0, block_left_);
    std::string_view rest = block;
    const bool is_whole = gather_head(rest);
    take_block(block.size() - rest.size());
    if (!is_whole && block_left_ > 0) return false;
    record_.http_head = std::exchange(head_, {});
    state_ = State::payload;
  }
  const std::string_view payload = input.substr(0, block_left_);
  take_block(payload.size());
  take(payload);
  if (block_left_ == 0) state_ = State::fields;
  return block_left_ == 0;
}

bool WarcParser::gather_head(std::string_view& input) {
  while (!input.empty()) {
    const std::string_view line = input.substr(0, std::min(input.find('\n'), input.size()) + 1);
    input.remove_prefix(line.size());
    if (head_.append(line).size() > longest_head) throw Fault("its headers take over 1 MiB");
    if (head_.ends_with("\n\r\n") || head_.ends_with("\n\n")) return true;
  }
  return false;
}

void WarcParser::parse_fields() {
  record_ = {};
  for (std::string_view lines = head_; !lines.empty();) {
    size_t end = lines.find('\n');
    // A field may go on in lines that begin with a space.
    while (end + 1 < lines.size() && (lines[end + 1] == ' ' || lines[end + 1] == '\t'))
      end = lines.find('\n', end + 1);
    const std::string_view line = lines.substr(0, end);
    lines.remove_prefix(line.size() + 1);
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) continue;
    std::string name(line.substr(0, colon));
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
    record_.fields.emplace(std::move(name), without_spaces(line.substr(colon + 1)));
  }
  head_.clear();
  const std::string_view length = record_.field("content-length");
  if (std::from_chars(length.begin(), length.end(), block_left_).ec != std::errc()) {
    throw Fault("it has no Content-Length");
  }
}

}  // namespace storage
