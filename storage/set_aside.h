// Keeps the records that lie in a job's WARC files past its last commit. After a crash they are the
// last moment's, and their pages are fetched again. After the database was restored from a copy
// they may be most of the crawl. The two cases look alike, so nothing is deleted.
#pragma once

#include <cstdint>
#include <filesystem>

namespace storage {

// It stands beside the folder of WARCs, so that no reader of that folder meets a page twice.
std::filesystem::path set_aside_folder(const std::filesystem::path& warc_folder);

// Moves all but the first `kept` bytes of a WARC into a new file of that folder, and removes the
// WARC if `kept` is 0. Returns how many bytes moved. They are durable in their new place before
// they leave the old one, so a crash or a full disk can at worst leave them in both.
uint64_t set_aside_after(const std::filesystem::path& warc, uint64_t kept);

}  // namespace storage
