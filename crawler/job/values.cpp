#include "crawler/job/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <stdexcept>

#include "crawler/job/usage_error.h"
#include "crawler/web/ascii.h"
#include "crawler/web/url.h"
#include "dedup/filter_plan.h"

namespace crawler::inline job {
namespace {

[[noreturn]] void reject(std::string_view text, std::string_view expected) {
  throw std::invalid_argument(fmt::format("\"{:.80}\" is not {}", text, expected));
}

// A number that is not negative, times its unit.
std::optional<double> parse_quantity(std::string_view text,
                                     const std::map<std::string, double>& units) {
  text = trim(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  const auto unit = units.find(ascii_lower(trim({rest, text.end()})));
  if (error != std::errc() || unit == units.end() || !(number >= 0)) return std::nullopt;
  return number * unit->second;
}

}  // namespace

int64_t parse_count(std::string_view text, int64_t least, int64_t most) {
  int64_t count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || rest != text.end() || count < least || count > most) {
    reject(text, most == INT64_MAX ? fmt::format("a whole number of {} or more", least)
                                   : fmt::format("a whole number from {} to {}", least, most));
  }
  return count;
}

int64_t parse_size(std::string_view text) {
  std::map<std::string, double> units = {{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    factor *= 1024;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + suffix] = factor;
  }
  const auto bytes = parse_quantity(text, units);
  if (!bytes || *bytes < 1 || *bytes > 1e18) reject(text, "a size, such as 64M or 2GiB");
  return std::llround(*bytes);
}

std::chrono::microseconds parse_time(std::string_view text) {
  const auto seconds = parse_quantity(
      text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  if (!seconds || *seconds > 1e8) reject(text, "a time, such as 1.5, 250ms or 2h");
  return std::chrono::microseconds(std::llround(*seconds * 1e6));
}

uint64_t parse_capacity(std::string_view text) {
  std::string digits(text);
  // Only a separator before a full group of three: 1,5M is not 15M.
  for (size_t at = digits.size(); at > 4 && (digits[at - 4] == ',' || digits[at - 4] == '_') &&
                                  is_ascii_digit(digits.back());) {
    digits.erase(at -= 4, 1);
  }
  const auto count = parse_quantity(
      digits, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"b", 1e9}, {"t", 1e12}});
  if (!count || *count < 1 || *count > dedup::most_capacity ||
      std::abs(*count - std::round(*count)) > 1e-3) {
    reject(text, "a number of items from 1 to 1e15, such as 5000 or 10M");
  }
  return static_cast<uint64_t>(std::llround(*count));
}

double parse_error_rate(std::string_view text) {
  const auto rate = parse_quantity(text, {{"", 1}, {"%", 0.01}});
  if (!rate || *rate < dedup::least_error_rate || *rate >= 1) {
    reject(text, "an error rate from 1e-18 to below 1, such as 0.01 or 1%");
  }
  return *rate;
}

bool parse_switch(std::string_view text) {
  return parse_choice(text, {"false", "true"}) == 1;
}

size_t parse_choice(std::string_view text, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, ascii_lower(text));
  if (found == choices.end()) {
    reject(text, fmt::format("one of {}; did you mean \"{}\"?", fmt::join(choices, ", "),
                             nearest(text, choices)));
  }
  return static_cast<size_t>(found - choices.begin());
}

std::string parse_name(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_ascii_alphanumeric(c) || c == '-' || c == '_' || c == '.';
  };
  if (text.empty() || text.size() > 64 || text[0] == '-' || text[0] == '.' ||
      !std::ranges::all_of(text, is_plain)) {
    throw std::invalid_argument(
        "expected up to 64 letters, digits, dots, dashes or underscores, with no dot or dash "
        "first");
  }
  return std::string(text);
}

std::string parse_header_text(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
    throw std::invalid_argument("it holds a line break or another control character");
  }
  return std::string(text);
}

std::string parse_header(std::string_view text) {
  const size_t name_end = text.find_first_of(": \t");
  if (name_end == 0 || name_end == std::string_view::npos || text[name_end] != ':') {
    throw std::invalid_argument("it is not of the form \"Name: value\"");
  }
  return parse_header_text(text);
}

FixedAddresses parse_resolve(std::string_view text) {
  constexpr std::string_view form = "of the form HOST:PORT:ADDRESS";
  std::string_view rest = text;
  const auto url = Url::parse("http://" + std::string(take_until(rest, ':')));
  const std::string_view port = take_until(rest, ':');
  if (!url || rest.empty()) reject(text, form);
  FixedAddresses fixed{.host = std::string(url->host())};
  if (port != "*") fixed.port = static_cast<uint16_t>(parse_count(port, 1, UINT16_MAX));
  while (!rest.empty()) {
    const auto address = Address::parse(take_until(rest, ','));
    if (!address) reject(text, form);
    fixed.addresses.push_back(*address);
  }
  return fixed;
}

std::string parse_dns_server(std::string_view text) {
  if (Address::parse(text)) return std::string(text);
  const size_t colon = text.rfind(':');
  if (!Address::parse(text.substr(0, colon))) reject(text, "an address, or an address and port");
  parse_count(text.substr(colon + 1), 1, UINT16_MAX);
  return std::string(text);
}

}  // namespace crawler::inline job
