// The domains of a --blocklist file, exactly and in bounded memory however many they are.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "crawler/engine/console.h"
#include "crawler/web/lists.h"
#include "crawler/web/url.h"
#include "dedup/key_set.h"

namespace crawler {

// Differs once the file has been edited, made or removed.
std::string stamp_of(const std::filesystem::path& file);

// Says, in one message, which lines of a list were of no use. `expected` is what a line should be.
void report_bad_lines(Console& console, const std::filesystem::path& file,
                      const ListProblems& problems, std::string_view expected);

class Blocklist {
 public:
  // Reads the file, unless its name is empty. `scratch` is a folder for what outgrows `memory`.
  // `column` is the value of --column.
  Blocklist(std::filesystem::path file, std::filesystem::path scratch, uint64_t key, size_t memory,
            Console& console, std::string column = {});

  // The listed domain that the URL's host is, or is under. Any thread may ask.
  std::optional<std::string_view> match(const Url& url) const;

  // Reads the file again whenever it changes, until asked to stop.
  void watch(const std::stop_token& stop);

 private:
  void read(const std::stop_token& stop);

  std::filesystem::path file_;
  std::string column_;
  std::filesystem::path scratch_;
  uint64_t key_;
  size_t memory_;
  Console& console_;
  std::string stamp_;
  mutable std::mutex mutex_;
  std::shared_ptr<const dedup::KeySet> domains_;
};

}  // namespace crawler
