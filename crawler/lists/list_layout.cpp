#include "crawler/lists/list_layout.h"

#include <fmt/format.h>
#include <unicode/stringoptions.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <tuple>
#include <vector>

#include "crawler/web/ascii.h"
#include "crawler/web/printable.h"

namespace crawler::inline lists {
namespace {

constexpr std::string_view delimiters = "\t,;| ";
constexpr size_t max_columns = 256;

// Also no-break and zero-width spaces, and the marks left where files were joined.
std::string_view trim_blanks(std::string_view text) {
  constexpr std::string_view blanks[] = {"\u00A0", "\u200B", "\u202F", "\u3000", "\uFEFF", "\x1A"};
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  size_t size = 0;
  while (!text.empty() && text.size() != size &&
         !(is_visible(text.front()) && is_visible(text.back()))) {
    size = text.size();
    text = trim(text);
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

// A "#" starts a comment only after a space, since a URL's fragment starts with one too.
std::string_view without_comment(std::string_view text) {
  for (size_t at = 0; (at = text.find('#', at + 1)) != std::string_view::npos;) {
    if (is_ascii_space(text[at - 1])) return text.substr(0, at);
  }
  return text;
}

std::string_view unwrapped(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> quotes[] = {
      {"\"", "\""}, {"'", "'"}, {"<", ">"}, {"\u201C", "\u201D"}, {"\u2018", "\u2019"}};
  text = trim_blanks(text);
  if (!text.empty() && is_ascii_alphanumeric(text.front())) return text;
  for (const auto& [open, close] : quotes) {
    if (!text.starts_with(open)) continue;
    std::string_view inner = text.substr(open.size());
    if (inner.ends_with(',')) inner.remove_suffix(1);
    if (inner.ends_with(close)) return trim_blanks(inner.substr(0, inner.size() - close.size()));
  }
  return text;
}

bool starts_with_spreadsheet_error(std::string_view line) {
  constexpr std::string_view errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!",  "#ERROR!"};
  return std::any_of(std::begin(errors), std::end(errors),
                     [line](std::string_view error) { return line.starts_with(error); });
}

// The position just past the quote that closes a field, in which "" stands for a quote.
size_t end_of_quotes(std::string_view text, size_t from) {
  for (size_t at = from; (at = text.find('"', at)) != std::string_view::npos; at += 2) {
    if (!text.substr(at + 1).starts_with('"')) return at + 1;
  }
  return std::string_view::npos;
}

// The fields of a row, with their quotes.
class FieldCursor {
 public:
  FieldCursor(std::string_view row, char delimiter) : rest_(row), delimiter_(delimiter) {}

  bool at_end() const { return at_end_; }
  bool has_open_quote() const { return has_open_quote_; }

  std::string_view next() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    const size_t quoted = rest_.starts_with('"') ? end_of_quotes(rest_, 1) : 0;
    has_open_quote_ = quoted == std::string_view::npos;
    const std::string_view field = rest_.substr(0, rest_.find(delimiter_, quoted));
    at_end_ = field.size() == rest_.size();
    rest_.remove_prefix(field.size() + !at_end_);
    return field;
  }

 private:
  std::string_view rest_;
  char delimiter_;
  bool at_end_ = false;
  bool has_open_quote_ = false;
};

// From 2 for the surest names of the wanted column down to 0 for any other text.
int name_rank(std::string_view cell) {
  constexpr size_t longest_name = 24;
  constexpr std::string_view surest[] = {"url", "uri", "seed", "seedurl", "starturl", "domain"};
  constexpr std::string_view likely[] = {
      "domainname", "host",    "hostname",   "site",     "siteurl", "website", "websiteurl",
      "link",       "address", "webaddress", "homepage", "origin",  "pageurl", "rootdomain"};
  if (cell.size() > longest_name) return 0;
  std::string name = ascii_lower(cell);
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  const auto is_name = [&](std::string_view word) {
    return name == word || (name.ends_with('s') && name.substr(0, name.size() - 1) == word);
  };
  if (std::any_of(std::begin(surest), std::end(surest), is_name)) return 2;
  return std::any_of(std::begin(likely), std::end(likely), is_name) ? 1 : 0;
}

// "LinkedIn URL", "company_domain" and the like.
bool hints_at_entries(std::string_view heading) {
  constexpr std::string_view words[] = {"url", "uri",  "seed", "domain",  "host",  "site",
                                        "web", "page", "link", "address", "origin"};
  const std::string name = ascii_lower(heading);
  return std::any_of(std::begin(words), std::end(words),
                     [&](std::string_view word) { return name.contains(word); });
}

bool is_same_heading(std::string_view a, std::string_view b) {
  return icu::UnicodeString::fromUTF8(a).caseCompare(icu::UnicodeString::fromUTF8(b),
                                                     U_FOLD_CASE_DEFAULT) == 0;
}

// Whether two cells say the same, or one is the bare host of the other.
bool agree(std::string_view a, std::string_view b) {
  const auto host_of = [](std::string_view url) {
    if (const size_t at = url.find("://"); at != std::string_view::npos) url.remove_prefix(at + 3);
    return url.substr(0, url.find_first_of(":/?#"));
  };
  return a == b || equals_ignoring_case(host_of(a), b) || equals_ignoring_case(a, host_of(b));
}

// From 0, for a text that is a number from 1.
std::optional<size_t> numbered_column(std::string_view text) {
  size_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || rest != text.end() || number == 0) return std::nullopt;
  return number - 1;
}

// The first lines of a list, split at one delimiter.
class Table {
 public:
  Table(std::span<const std::string> lines, char delimiter, const EntryTest& is_entry)
      : delimiter_(delimiter) {
    for (size_t index = 0; index < lines.size(); ++index) {
      if (is_idle_line(lines[index])) continue;
      Row row{index, without_comment(lines[index])};
      row.is_entry_whole = is_entry(unwrapped(row.text));
      FieldCursor fields(delimiter == ' ' ? trim(row.text) : lines[index], delimiter);
      while (!fields.at_end() && row.cells.size() < max_columns) {
        const std::string_view text = unwrapped(fields.next());
        row.cells.push_back({text, is_entry(text)});
      }
      rows_.push_back(std::move(row));
    }
  }

  struct Reading {
    ListLayout layout;
    // Higher is likelier: how the column is named, its entries, how many of them are full URLs, and
    // how many rows are as wide as the first.
    std::tuple<int, size_t, size_t, size_t> merit;
  };

  // The table as read by one column, unless the lines read better whole.
  std::optional<Reading> read_column(size_t column, bool named_as_table) const {
    const auto has_entry = [&](const Row& row) { return has_entry_in(row, column); };
    const auto first = std::ranges::find_if(rows_, has_entry);
    if (first == rows_.end()) return std::nullopt;

    size_t entries = 0;
    size_t full_urls = 0;
    size_t regular_rows = 0;
    size_t plain_lines = 0;
    bool separates = named_as_table && delimiter_ != ' ';
    for (const Row& row : rows_) {
      plain_lines += row.is_entry_whole && !has_entry(row);
      if (!has_entry(row)) continue;
      ++entries;
      full_urls += row.cell(column).text.find("://") != std::string_view::npos;
      regular_rows += row.cells.size() == first->cells.size();
      separates = separates || shows_separation(row);
    }

    Reading reading{{delimiter_, column}};
    int rank = 0;
    for (auto row = rows_.begin(); row != first; ++row) {
      const std::string_view cell = row->cell(column).text;
      const bool is_header = row->cells.size() == first->cells.size() && !row->is_entry_whole &&
                             cell.find_first_of(".:") == std::string_view::npos;
      const bool is_attempt = row->is_entry_whole || cell.contains("://");
      if (is_attempt) break;
      if (is_header) rank = std::max(rank, name_rank(cell));
      separates = separates || (is_header && delimiter_ != ' ');
      if (rank == 0 || name_rank(cell) > 0) reading.layout.preamble = row->index + 1;
    }
    if (!separates || (rank == 0 && entries <= plain_lines)) return std::nullopt;
    reading.merit = {rank, entries, full_urls, regular_rows};
    return reading;
  }

  // The layout of the column that the user wants, or else of `likeliest` if it has no rival.
  ListLayout choose(const Reading& likeliest, std::string_view wanted) const {
    const Row* header = header_above(likeliest.layout.column);
    const auto heading = [&](size_t column) { return header ? header->cell(column).text : ""; };
    const auto layout_of = [&](size_t column) {
      size_t preamble = likeliest.layout.preamble;
      if (column != likeliest.layout.column) {
        preamble = header ? header->index + 1 : 0;
        for (const Row& row : rows_) {
          if (has_entry_in(row, column)) preamble = std::min(preamble, row.index);
        }
      }
      return ListLayout{delimiter_, column, preamble, std::string(heading(column))};
    };
    std::vector<size_t> choices;
    for (size_t column = 0, columns = width(); column < columns; ++column) {
      if (!wanted.empty() && is_same_heading(heading(column), wanted)) return layout_of(column);
      if (entries_in(column) > 0) choices.push_back(column);
    }
    if (const auto column = numbered_column(wanted); column && entries_in(*column) > 0)
      return layout_of(*column);

    // A column that is plainly named "URL", say, beats one whose heading promises nothing.
    const size_t best = likeliest.layout.column;
    const bool is_plainly_named = std::get<0>(likeliest.merit) > 0;
    const auto is_rival = [&](size_t column) {
      if (columns_agree(column, best)) return false;
      return !wanted.empty() || hints_at_entries(heading(column)) ||
             (!is_plainly_named && 2 * entries_in(column) >= entries_in(best));
    };
    if (std::ranges::none_of(choices, is_rival)) return layout_of(best);

    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const size_t column : choices) {
      names.push_back(heading(column).empty()
                          ? std::to_string(column + 1)
                          : fmt::format("\"{:.80}\" ({})", printable(heading(column)), column + 1));
    }
    throw UnclearColumn(fmt::format(
        "{}URLs or domains are in the columns {}: choose one with --column, by name or number",
        wanted.empty() ? "" : fmt::format("--column {:.80} does not fit; ", printable(wanted)),
        fmt::join(names, ", ")));
  }

  size_t entries_in(size_t column) const {
    return std::ranges::count_if(rows_, [&](const Row& row) { return has_entry_in(row, column); });
  }

  size_t width() const {
    size_t widest = 0;
    for (const Row& row : rows_) widest = std::max(widest, row.cells.size());
    return widest;
  }

 private:
  struct Cell {
    std::string_view text;
    bool is_entry = false;
  };
  struct Row {
    size_t index;
    std::string_view text;
    bool is_entry_whole = false;
    std::vector<Cell> cells;

    Cell cell(size_t column) const { return column < cells.size() ? cells[column] : Cell{}; }
  };

  bool has_entry_in(const Row& row, size_t column) const {
    return row.cells.size() > 1 && row.cell(column).is_entry && !is_entry_with_blanks(row);
  }

  bool columns_agree(size_t a, size_t b) const {
    return std::ranges::all_of(rows_, [&](const Row& row) {
      return !has_entry_in(row, a) || agree(row.cell(a).text, row.cell(b).text);
    });
  }

  // Titles may stand above the header, and units or incomplete rows below it. It is the first row
  // before the column's entries that has the most hints, and then the most headings. Null if none.
  const Row* header_above(size_t column) const {
    const Row* header = nullptr;
    std::pair<size_t, size_t> best_merit{0, 1};
    for (const Row& row : rows_) {
      if (has_entry_in(row, column)) break;
      std::pair<size_t, size_t> merit;
      for (const Cell& cell : row.cells) {
        if (cell.is_entry || cell.text.empty()) continue;
        merit.first += hints_at_entries(cell.text) ? 1 : 0;
        ++merit.second;
      }
      if (merit.second > 1 && merit > best_merit) {
        header = &row;
        best_merit = merit;
      }
    }
    return header;
  }

  // A line of a hosts file, or a URL with a space in its path.
  bool is_entry_with_blanks(const Row& row) const {
    return is_ascii_space(delimiter_) && row.is_entry_whole && !row.cell(0).text.ends_with('/');
  }

  // A delimiter inside a URL is not last, after a slash, or before a space or a quote.
  bool shows_separation(const Row& row) const {
    if (!row.is_entry_whole) return true;
    const std::string_view text = trim(row.text);
    const size_t at = text.find(delimiter_, 1);
    return at != std::string_view::npos && (at + 1 == text.size() || text[at - 1] == '/' ||
                                            text[at + 1] == ' ' || text[at + 1] == '"');
  }

  char delimiter_;
  std::vector<Row> rows_;
};

// A plain list has a preamble only if that ends in the name of its one column.
ListLayout plain_layout(std::span<const std::string> lines, const EntryTest& is_entry,
                        std::string_view wanted) {
  ListLayout layout;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (is_idle_line(lines[index])) continue;
    const std::string_view cell = layout.cell(lines[index]);
    if (is_entry(cell)) break;
    if (is_column_name(cell) || is_same_heading(cell, wanted)) layout.preamble = index + 1;
  }
  return layout;
}

}  // namespace

std::string_view ListLayout::cell(std::string_view row) const {
  if (delimiter == 0) return unwrapped(without_comment(row));
  FieldCursor fields(row, delimiter);
  for (size_t skipped = 0; skipped < column; ++skipped) fields.next();
  const std::string_view field = fields.next();
  return unwrapped(field.starts_with('"') ? field : without_comment(field));
}

ListLayout detect_layout(std::span<const std::string> lines, const EntryTest& is_entry,
                         bool named_as_table, std::string_view wanted) {
  wanted = trim_blanks(wanted);
  const std::optional<size_t> number = numbered_column(wanted);
  std::optional<Table::Reading> best;
  for (const char delimiter : delimiters) {
    if (delimiter == ' ' && best) break;  // the fields of any other table may hold spaces
    const Table table(lines, delimiter, is_entry);
    // Entries in a later column that the user has asked for show that the delimiter separates.
    const bool is_table = named_as_table || (number > 0U && table.entries_in(*number) > 0);
    for (size_t column = 0, width = table.width(); column < width; ++column) {
      const std::optional<Table::Reading> reading = table.read_column(column, is_table);
      if (reading && (!best || reading->merit > best->merit)) best = reading;
    }
  }
  if (!best) return plain_layout(lines, is_entry, wanted);
  return Table(lines, best->layout.delimiter, is_entry).choose(*best, wanted);
}

bool ends_in_quotes(std::string_view line, char delimiter, bool starts_in_quotes) {
  if (delimiter == 0 || !line.contains('"')) return starts_in_quotes;
  if (starts_in_quotes) {
    const size_t end = end_of_quotes(line, 0);
    if (end == std::string_view::npos) return true;
    line.remove_prefix(end);
  }
  FieldCursor fields(line, delimiter);
  while (!fields.at_end()) fields.next();
  return fields.has_open_quote();
}

bool is_idle_line(std::string_view line) {
  line = trim_blanks(line);
  if (line.starts_with('#')) return !starts_with_spreadsheet_error(line);
  // A spreadsheet saves a comment that holds the delimiter in quotes.
  return line.starts_with("\"#") || line.starts_with("// ") || line.starts_with("```") ||
         line.find_first_not_of("\t,;| \"") == std::string_view::npos;
}

bool is_column_name(std::string_view cell) {
  return name_rank(cell) > 0;
}

}  // namespace crawler::inline lists
