// What workers send each other. A parcel is lines, each a record about one URL.
#pragma once

#include <functional>

#include "storage/rows.h"

namespace crawler::inline cluster {

// The views are of text without tabs or line feeds.
struct Record {
  enum class Type : char {
    link = 'L',
    finished = 'F',  // it has its result, in the folder of `holder`
    host = 'H',      // what politeness must remember of its host
  };

  Type type = Type::link;
  std::string_view url;
  std::string_view referrer;
  uint32_t depth = 0;
  uint8_t hops = 0;
  storage::UrlKind kind = storage::UrlKind::page;
  std::string_view holder;

  storage::HostRow host;
  std::optional<storage::RobotsFile> robots;
};

// The whole of the parcel that says: I have handed you all that is yours in this epoch.
inline constexpr std::string_view end_of_handover = "\n";

void append_record(std::string& lines, const Record& record);
void for_each_record(std::string_view lines, const std::function<void(const Record&)>& take);

}  // namespace crawler::inline cluster
