// Works out from the first lines of a list whether it is a table, and which column to read.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace crawler::inline lists {

// Whether a text is what the list should hold: a seed, say.
using EntryTest = std::function<bool(std::string_view)>;

struct ListLayout {
  char delimiter = 0;  // 0 if each line is one entry
  size_t column = 0;
  size_t preamble = 0;  // lines of title and header
  std::string heading;  // of the column, if it has one

  // The entry of a row, without the spaces, quotes and comment around it.
  std::string_view cell(std::string_view row) const;
};

// The user must say which column of a table to read. The message names the choices.
class UnclearColumn : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Commas are legal in a URL, so lines count as rows only if most have the delimiter and something
// shows that it separates: a header, a line that makes no sense whole, or `named_as_table`.
//
// `wanted` is empty, a column's heading in any letter case, or its number from 1. It may be meant
// for another list, so one that has entries in a single column need not have it. Throws
// UnclearColumn.
ListLayout detect_layout(std::span<const std::string> lines, const EntryTest& is_entry,
                         bool named_as_table, std::string_view wanted);

// Whether a row that has `line` as its last line so far goes on, in a quoted field.
bool ends_in_quotes(std::string_view line, char delimiter, bool starts_in_quotes);

// Blank, only delimiters, a comment, or the fence of a Markdown block.
bool is_idle_line(std::string_view line);

// "URL", "Domain name" and the like.
bool is_column_name(std::string_view cell);

}  // namespace crawler::inline lists
