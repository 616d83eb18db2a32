#include "crawler/lists/list_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unicode/unistr.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "crawler/web/ascii.h"
#include "crawler/web/printable.h"
#include "crawler/web/text_lines.h"

namespace crawler::inline lists {
namespace {

constexpr size_t read_size = size_t{64} * 1024;
constexpr size_t sample_lines = 200;
// Beyond this, an open quote is taken for a stray one.
constexpr size_t max_lines_in_row = 100;
constexpr size_t max_quoted_size = 200;

// A file or standard input, gzipped or not.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path)
      : name_(path == "-" ? "standard input" : path.string()),
        file_(path == "-" ? gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb")
                          : gzopen(path.c_str(), "rbe")) {
    if (!file_) fail(std::generic_category().message(errno));
  }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile() { gzclose(file_); }

  const std::string& name() const { return name_; }

  // Empty at the end.
  std::string_view read() {
    const int size = gzread(file_, buffer_.data(), read_size);
    int error = Z_OK;
    gzerror(file_, &error);
    if (error == Z_ERRNO) fail(std::generic_category().message(errno));
    if (error == Z_BUF_ERROR) fail("the gzip data is cut short");
    if (size < 0) fail("the gzip data is corrupt");
    return {buffer_.data(), static_cast<size_t>(size)};
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw std::runtime_error(fmt::format("cannot read {}: {}", name_, cause));
  }

 private:
  std::string name_;
  std::string buffer_ = std::string(read_size, '\0');
  gzFile file_;
};

bool is_named_as_table(std::filesystem::path path) {
  if (path.extension() == ".gz") path.replace_extension();
  const std::string extension = ascii_lower(path.extension().string());
  return extension == ".csv" || extension == ".tsv";
}

std::string quotation(std::string_view line) {
  const std::string text = without_password(line);
  return printable(text.substr(0, max_quoted_size)) + (text.size() > max_quoted_size ? "..." : "");
}

// Bytes of a legacy charset would be escaped as they are, and name a different URL without a word.
bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return !(c & 0x80); })) return true;
  return icu::UnicodeString::fromUTF8(text).indexOf(u'\uFFFD') < 0;
}

// Holds the first lines back until they show the layout, then turns lines into entries.
class EntryReader {
 public:
  EntryReader(const EntryTest& is_entry, const EntryTest& take, bool named_as_table,
              std::string_view column)
      : is_entry_(is_entry), take_(take), named_as_table_(named_as_table), column_(column) {}

  void add(std::string_view line) {
    if (has_layout_) return read_line(line);
    // A long heading of comments says nothing about the layout.
    if (sample_.empty() && is_idle_line(line)) {
      ++line_number_;
      return;
    }
    sample_.emplace_back(line);
    if (sample_.size() == sample_lines) settle_layout();
  }

  ListProblems finish() && {
    if (!has_layout_) settle_layout();
    read_open_row_by_line();
    return std::move(problems_);
  }

 private:
  void settle_layout() {
    // An entry in a legacy charset must be reported as a bad line, and not skipped as a title.
    const auto is_meant_as_entry = [&](std::string_view text) {
      if (is_utf8(text)) return is_entry_(text);
      std::string ascii(text);
      std::ranges::replace_if(ascii, [](char c) { return (c & 0x80) != 0; }, 'x');
      return is_entry_(ascii);
    };
    layout_ = detect_layout(sample_, is_meant_as_entry, named_as_table_, column_);
    has_layout_ = true;
    line_number_ += layout_.preamble;
    for (size_t i = layout_.preamble; i < sample_.size(); ++i) read_line(sample_[i]);
    sample_.clear();
  }

  void read_line(std::string_view line) {
    ++line_number_;
    if (open_row_.empty() && is_idle_line(line)) return;
    if (ends_in_quotes(line, layout_.delimiter, !open_row_.empty())) {
      open_row_.emplace_back(line);
      if (open_row_.size() == max_lines_in_row) read_open_row_by_line();
    } else if (open_row_.empty()) {
      read_row(line, line_number_);
    } else {
      std::string row;
      for (const std::string& part : open_row_) row.append(part).append(" ");
      read_row(row.append(line), line_number_ - open_row_.size());
      open_row_.clear();
    }
  }

  void read_open_row_by_line() {
    size_t number = line_number_ - open_row_.size();
    for (const std::string& line : std::exchange(open_row_, {})) {
      ++number;
      if (!is_idle_line(line)) read_row(line, number);
    }
  }

  void read_row(std::string_view row, size_t number) {
    const std::string_view cell = layout_.cell(row);
    if (row.size() <= max_line_size && is_utf8(cell) && take_(cell)) return;
    // The header comes again where two files were joined.
    if (is_column_name(cell) || (!cell.empty() && cell == layout_.heading)) return;
    problems_.has_legacy_charset |= !is_utf8(cell);
    if (++problems_.count <= max_bad_lines_kept) {
      problems_.first.push_back({number, quotation(trim(row)), is_utf8(cell)});
    }
  }

  const EntryTest& is_entry_;
  const EntryTest& take_;
  bool named_as_table_;
  std::string_view column_;
  std::vector<std::string> sample_;
  bool has_layout_ = false;
  ListLayout layout_;
  std::vector<std::string> open_row_;  // the lines so far of a row with a quoted line break
  size_t line_number_ = 0;
  ListProblems problems_;
};

}  // namespace

ListProblems read_list_file(const std::filesystem::path& path, std::string_view column,
                            const EntryTest& is_entry, const EntryTest& take) {
  InputFile file(path);
  BomDecoder decoder;
  EntryReader entries(is_entry, take, is_named_as_table(path), column);
  LineSplitter lines([&entries](std::string_view line) { entries.add(line); });
  try {
    for (bool at_start = true, at_end = false; !at_end; at_start = false) {
      const std::string_view bytes = file.read();
      at_end = bytes.empty();
      const std::string_view text = decoder.decode(bytes, at_end);
      if (at_start && text.substr(0, 16).find('\0') != std::string_view::npos) {
        file.fail("it is not a text file; save it as plain text or CSV, in UTF-8");
      }
      lines.feed(text);
    }
    lines.finish();
    return std::move(entries).finish();
  } catch (const UnclearColumn& error) {
    throw UnclearColumn(fmt::format("{}: {}", file.name(), error.what()));
  }
}

}  // namespace crawler::inline lists
