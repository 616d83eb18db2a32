// Finds a stored answer in a job's WARC files, and reads it back.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "crawler/capture/response.h"
#include "storage/crawl_reader.h"
#include "storage/warc_reader.h"

namespace crawler::inline capture {

// Where an answer's parts are: the last place has the body, and the first that has a head gives
// that. Only a revisit has more than one.
std::vector<storage::WarcPlace> places_of(storage::CrawlReader& database, storage::Row row,
                                          const storage::Result& result);

struct StoredRecord {
  std::filesystem::path warc;
  storage::WarcPlace place;
};

// Keeps the files that it last read open. One to a thread.
class ResponseLoader {
 public:
  // Fills the response's head and body from records in the order of places_of(). Throws if one is
  // missing or damaged.
  void load(const std::vector<StoredRecord>& records, storage::SpoolSpace& spools,
            Response& response);

 private:
  // One for each of an answer's records, since those of one rank mostly lie in one file.
  std::vector<std::unique_ptr<storage::WarcReader>> readers_;
};

}  // namespace crawler::inline capture
