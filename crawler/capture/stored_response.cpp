#include "crawler/capture/stored_response.h"

namespace crawler::inline capture {

using storage::WarcReader;

std::vector<storage::WarcPlace> places_of(storage::CrawlReader& database, storage::Row row,
                                          const storage::Result& result) {
  std::vector places = {result.place};
  if (result.original == 0) return places;
  // A 304 has no head, and the original's may be another URL's.
  const storage::PageRow original = database.stored(result.original);
  if (original.row != row && result.change == storage::Change::unchanged)
    places.push_back(database.first_stored_as(row, result.status, result.digest));
  places.push_back(original.result.place);
  return places;
}

void ResponseLoader::load(const std::vector<StoredRecord>& records, storage::SpoolSpace& spools,
                          Response& response) {
  response.body = storage::Spool(spools);
  readers_.resize(std::max(readers_.size(), records.size()));
  for (size_t rank = 0; rank < records.size(); ++rank) {
    const auto& [warc, place] = records[rank];
    std::unique_ptr<WarcReader>& reader = readers_[rank];
    if (!reader || reader->path() != warc) {
      reader = std::make_unique<WarcReader>(warc, 0, WarcReader::Check::gzip);
    }
    reader->jump_to(place);
    const auto take = [&](std::string_view bytes) { response.body.append(bytes); };
    std::string head = reader->next(take).value().http_head;
    if (response.head.empty()) response.head = std::move(head);
  }
}

}  // namespace crawler::inline capture
