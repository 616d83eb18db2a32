// What a page asks of crawlers, in its meta elements and its response headers.
#pragma once

#include <string_view>

namespace crawler::inline web {

// Sources only ever add a restriction: of two that disagree, the stricter holds.
struct RobotsDirectives {
  bool nofollow = false;
  bool noindex = false;
  bool noarchive = false;
  bool noai = false;
  bool tdm_reserved = false;  // text and data mining rights are reserved (TDMRep)

  bool operator==(const RobotsDirectives&) const = default;
};

// One X-Robots-Tag line. What follows another crawler's name, as in "otherbot: none", is ignored.
void add_robots_header(RobotsDirectives& directives, std::string_view x_robots_tag_value);

// A Content-Signal value, such as "search=yes, ai-train=no".
void add_content_signal(RobotsDirectives& directives, std::string_view value);

// The value of a TDM-Reservation header.
void add_tdm_reservation(RobotsDirectives& directives, std::string_view value);

// The name and content of any meta element. Names that are not meant for us are ignored.
void add_robots_meta(RobotsDirectives& directives, std::string_view name, std::string_view content);

}  // namespace crawler::inline web
