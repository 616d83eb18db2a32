// Conversion between UTF-8 and the web's charsets, through ICU.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "crawler/web/html/charset.h"

struct UConverter;

namespace crawler::inline web {

// Keeps the converters that it used last. Malformed input becomes U+FFFD. Throws
// std::runtime_error only if ICU was installed without a converter.
class Transcoder {
 public:
  // Decodes a whole text. Ends any stream.
  void append_utf8(std::string& out, std::string_view bytes, const Charset& charset);

  // Decodes a text in chunks, which may end inside a character. The charset has an ICU decoder.
  void begin_stream(const Charset& charset);
  void append_stream(std::string& out, std::string_view bytes);

  // Appends a UTF-8 href, with what is not ASCII in its query percent-encoded in the page's
  // charset, as browsers send it.
  void append_href(std::string& out, std::string_view href, const Charset& page);

 private:
  class Converter {
   public:
    UConverter* open(const char* name);
    UConverter* get() const { return handle_.get(); }

   private:
    struct Close {
      void operator()(UConverter* handle) const;
    };
    const char* name_ = nullptr;
    std::unique_ptr<UConverter, Close> handle_;
  };

  void decode(std::string& out, std::string_view bytes, bool last);
  void append_query(std::string& out, std::string_view query, const Charset& page);
  // Sets encoded_, and says whether the charset has all of the text.
  bool encode(std::u16string_view text, const Charset& charset);

  Converter decoder_;
  Converter encoder_;
  char16_t lead_surrogate_ = 0;  // decoded, and waiting for its other half
  std::u16string run_;
  std::string encoded_;
};

}  // namespace crawler::inline web
