// A site may echo the user's secrets: a session's id in a Location, or in every link of a page.
// Each echo is replaced by a placeholder before anything reads the answer, so the job knows such a
// URL by its placeholder alone. The value is put back only in the request for it, on the wire.
#pragma once

#include <optional>
#include <span>

#include "crawler/fetch/request.h"

namespace crawler::inline fetch {

class Echoes {
 public:
  // Takes the secrets that a request carries. `cookies` are lines in Netscape's format, of which
  // those with these names are the user's; the last of a name is the current one.
  void add_headers(const Url& url, std::span<const std::string> headers);
  void add_cookies(const Url& url, std::span<const std::string> cookies,
                   std::span<const std::string> names);

  // The URL with the values in place of its placeholders, if it has any.
  std::optional<Url> revealed(const Url& url) const;

  // In the request as sent, and in the answer's head.
  void mask_heads(Response& response) const;
  // A text that has an echo is kept without its content coding. False, with nothing done, if it
  // decodes to more than `most_bytes`.
  bool mask_body(Response& response, uint64_t most_bytes, storage::SpoolSpace& spools) const;

 private:
  struct Echo {
    std::string value;
    std::string placeholder;
    bool is_sought_in_bodies = false;
  };

  void add(const Url& url, std::string_view name, std::string_view value, bool is_a_session);

  std::vector<Echo> echoes_;  // the longest values first
};

}  // namespace crawler::inline fetch
