#include "crawler/capture/response.h"

#include "crawler/web/content_coding.h"

namespace crawler::inline capture {

void Response::disown_header(std::string_view name) {
  std::vector<size_t> places;
  for_each_header([&](std::string_view found, std::string_view /*value*/) {
    if (equals_ignoring_case(found, name)) {
      places.push_back(static_cast<size_t>(found.data() - head.data()));
    }
  });
  for (auto place = places.rbegin(); place != places.rend(); ++place) {
    head.insert(*place, "X-Crawler-");
  }
}

std::string_view Response::truncation() const {
  switch (failure) {
    case Failure::none:
      return "";
    case Failure::too_long:
      return "length";
    case Failure::timeout:
    case Failure::endless:
    case Failure::too_slow:
      return "time";
    case Failure::cut_off:
      return "disconnect";
    default:
      return "unspecified";
  }
}

Headers::Headers(const Response& response) {
  response.for_each_header([&](std::string_view name, std::string_view value) {
    if (equals_ignoring_case(name, "content-type")) {
      content_type = value;
    } else if (equals_ignoring_case(name, "content-encoding")) {
      content_encoding.append(content_encoding.empty() ? "" : ",").append(value);
    } else if (equals_ignoring_case(name, "content-language")) {
      content_language = value;
    } else if (equals_ignoring_case(name, "transfer-encoding")) {
      is_chunked = equals_ignoring_case(value, "chunked");
    } else if (equals_ignoring_case(name, "location")) {
      if (location.empty() && is_redirect(response.status)) location = value;
    } else if (equals_ignoring_case(name, "etag")) {
      etag = value;
    } else if (equals_ignoring_case(name, "last-modified")) {
      last_modified = value;
    } else if (equals_ignoring_case(name, "date")) {
      date = value;
    } else if (equals_ignoring_case(name, "refresh")) {
      refresh = value;
    } else if (equals_ignoring_case(name, "content-signal")) {
      content_signal = value;
    } else if (equals_ignoring_case(name, "tdm-reservation")) {
      tdm_reservation = value;
    } else if (equals_ignoring_case(name, "x-robots-tag")) {
      robots_tags.push_back(value);
    }
  });
}

bool decode_body(const Response& response, const Headers& headers,
                 std::function<bool(std::string_view)> take) {
  ContentDecoder decoder(headers.content_encoding, std::move(take));
  response.body.read([&](std::string_view bytes) { return decoder.feed(bytes); });
  decoder.finish();
  return !decoder.failed();
}

bool is_redirect(int status) {
  return (status >= 300 && status <= 303) || status == 307 || status == 308;
}

}  // namespace crawler::inline capture
