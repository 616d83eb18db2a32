// What a crawl learns about sites, and must still know after its caches or its process have gone.
// Each kind has a table, whose first column is its key.
#pragma once

#include <chrono>
#include <string>
#include <variant>

#include "storage/sqlite.h"

namespace storage {

using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;

inline WallTime wall_now() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

struct RobotsFile {
  std::string key;  // the origin
  WallTime expires;
  std::string text;

  static constexpr std::string_view table = "robots";
  void columns(this auto& self, auto column) {
    column("origin", self.key), column("expires", self.expires),
        column("file", self.text, verbatim);
  }
};

struct SiteCookies {
  std::string key;    // the registrable domain
  std::string lines;  // in Netscape's format

  static constexpr std::string_view table = "cookies";
  void columns(this auto& self, auto column) {
    column("site", self.key), column("lines", self.lines, verbatim);
  }
};

struct HostTrap {
  std::string key;   // the host
  std::string url;   // one that was cut off
  std::string sign;  // what gave the trap away

  static constexpr std::string_view table = "traps";
  void columns(this auto& self, auto column) {
    column("host", self.key), column("url", self.url), column("sign", self.sign);
  }
};

// Pages that can show whether the user is still logged in.
struct Witnesses {
  std::string key;  // the origin
  std::string best;
  bool best_has_logout = false;
  std::string latest;  // the last few that were served, a URL to a line

  static constexpr std::string_view table = "witnesses";
  void columns(this auto& self, auto column) {
    column("origin", self.key), column("best", self.best);
    column("best_has_logout", self.best_has_logout), column("latest", self.latest);
  }
};

// A seed that proved to be a folder, by a redirect to its own path with a slash.
struct FolderSeed {
  std::string key;

  static constexpr std::string_view table = "folder_seeds";
  void columns(this auto& self, auto column) { column("url", self.key); }
};

// A URL of the job to which only links lead that their markup guards.
struct GuardedUrl {
  std::string key;

  static constexpr std::string_view table = "guarded_urls";
  void columns(this auto& self, auto column) { column("url", self.key); }
};

// How far this worker has got with another's parcels. It is committed with their content.
struct Receipt {
  std::string key;  // the sender
  int64_t number = 0;
  int64_t handed_epoch = 0;  // the last whose handover has come whole

  static constexpr std::string_view table = "receipts";
  void columns(this auto& self, auto column) {
    column("sender", self.key), column("number", self.number);
    column("handed_epoch", self.handed_epoch);
  }
};

using Fact =
    std::variant<RobotsFile, SiteCookies, HostTrap, Witnesses, FolderSeed, GuardedUrl, Receipt>;

inline size_t text_bytes_of(const Fact& fact) {
  size_t bytes = 0;
  const auto add = [&](std::string_view, const auto& value, auto...) {
    if constexpr (requires { value.size(); }) bytes += value.size();
  };
  std::visit([&](const auto& row) { row.columns(add); }, fact);
  return bytes;
}

}  // namespace storage
