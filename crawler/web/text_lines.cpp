#include "crawler/web/text_lines.h"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace crawler::inline web {

class BomDecoder::Converter {
 public:
  explicit Converter(const char* charset) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(charset, &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    if (U_FAILURE(status)) throw std::runtime_error(std::string("ICU cannot decode ") + charset);
  }

  std::string_view convert(std::string_view bytes, bool is_last) {
    if (bytes.empty()) bytes = "";        // ICU refuses a null pointer
    text_.resize(3 * bytes.size() + 16);  // a byte may become U+FFFD, and a few are carried over
    const char* source = bytes.data();
    char* target = text_.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, text_.data() + text_.size(), &source,
                   bytes.data() + bytes.size(), pivot_.data(), &pivot_read_, &pivot_written_,
                   pivot_.data() + pivot_.size(), false, static_cast<UBool>(is_last), &status);
    return {text_.data(), target};
  }

 private:
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  std::string text_;
};

BomDecoder::BomDecoder() = default;
BomDecoder::~BomDecoder() = default;

std::string_view BomDecoder::decode(std::string_view bytes, bool is_last) {
  if (!decided_) {
    constexpr int32_t longest_mark = 4;
    head_ += bytes;
    // No mark holds a line feed, and a short first line must not wait for the second.
    if (head_.size() < longest_mark && !is_last && !head_.ends_with('\n')) return {};
    decided_ = true;
    bytes = head_;

    int32_t mark_size = 0;
    UErrorCode status = U_ZERO_ERROR;
    const auto available = static_cast<int32_t>(std::min<size_t>(bytes.size(), longest_mark));
    const char* charset = ucnv_detectUnicodeSignature(bytes.data(), available, &mark_size, &status);
    const std::string_view name = charset ? charset : "";
    // ICU also knows the marks of UTF-7, SCSU and others that the web has banned.
    if (name.starts_with("UTF-16") || name.starts_with("UTF-32")) {
      converter_ = std::make_unique<Converter>(charset);
    }
    found_mark_ = converter_ || name == "UTF-8";
    if (found_mark_) bytes.remove_prefix(mark_size);
  }
  return converter_ ? converter_->convert(bytes, is_last) : bytes;
}

void LineSplitter::feed(std::string_view text) {
  while (!text.empty()) {
    if (after_cr_ && text.front() == '\n') text.remove_prefix(1);
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text.begin(), end);
    after_cr_ = end != text.end() && *end == '\r';
    if (end == text.end()) {
      hold(line);
      return;
    }
    if (partial_.empty()) {
      sink_(line.substr(0, max_line_size + 1));
    } else {
      hold(line);
      finish();
    }
    text.remove_prefix(line.size() + 1);
  }
}

void LineSplitter::finish() {
  if (!partial_.empty()) sink_(partial_);
  partial_.clear();
}

void LineSplitter::hold(std::string_view text) {
  partial_ += text.substr(0, max_line_size + 1 - partial_.size());
}

}  // namespace crawler::inline web
