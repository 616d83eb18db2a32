// The domains of a --blocklist file, exactly and in bounded memory however many they are.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>

#include "crawler/console/console.h"
#include "crawler/lists/lists.h"
#include "crawler/web/url.h"
#include "dedup/key_set.h"

namespace crawler::inline rules {

// Differs once the file has been edited, made or removed.
std::string stamp_of(const std::filesystem::path& file);

// Says, in one message, which lines of a list were of no use. `expected` is what a line should be.
void report_bad_lines(Console& console, const std::filesystem::path& file,
                      const ListProblems& problems, std::string_view expected);

// An immutable value, cheap to copy.
class Blocklist {
 public:
  struct Source {
    std::filesystem::path file;  // empty for no blocklist
    std::string column;
    std::filesystem::path scratch;  // a folder for what outgrows `memory`
    uint64_t key = 0;
    size_t memory = 0;
  };
  // Reads the file. Throws Interrupted.
  Blocklist(Source source, Console& console, const std::stop_token& stop = {});

  const Source& source() const { return source_; }
  const std::string& stamp() const { return stamp_; }
  // The listed domain that the URL's host is, or is under.
  std::optional<std::string_view> match(const Url& url) const;

 private:
  Source source_;
  std::string stamp_;
  std::shared_ptr<dedup::KeySet> domains_;
};

}  // namespace crawler::inline rules
