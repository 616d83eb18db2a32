// One line of an export, as JSON or as CSV.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace crawler::inline read {

// The code that writes a CSV's lines also writes its header, whatever values it is then given.
enum class Dialect { json, csv, csv_header };

// No CSV cell is one that a spreadsheet would run: it gets a "'" before it.
class Line {
 public:
  Line(Dialect dialect, std::string& out) : dialect_(dialect), out_(out) {}

  Line& text(std::string_view name, std::string_view value);
  Line& text_or_null(std::string_view name, std::string_view value);
  Line& number(std::string_view name, std::optional<int64_t> value);
  Line& flag(std::string_view name, bool value);
  // JSON only.
  Line& texts(std::string_view name, std::span<const std::string> values);
  void end();

 private:
  // False if no value is to follow.
  bool begin(std::string_view name);
  Line& null(std::string_view name);

  Dialect dialect_;
  std::string& out_;
  bool is_first_ = true;
};

}  // namespace crawler::inline read
