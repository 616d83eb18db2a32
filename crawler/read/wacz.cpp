#include "crawler/read/wacz.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <list>
#include <nlohmann/json.hpp>

#include "crawler/job/test_limits.h"
#include "crawler/read/cdxj.h"
#include "crawler/read/json_line.h"
#include "crawler/web/html/content_type.h"
#include "crawler/web/html/page_scanner.h"
#include "storage/folder.h"
#include "storage/gzip_writer.h"
#include "storage/warc_encoder.h"
#include "storage/zip_writer.h"

namespace crawler::inline read {
namespace {

namespace fs = std::filesystem;
using storage::File;

constexpr size_t piece_size = 256 << 10;
constexpr size_t lines_in_a_block = 1000;

// A browser loads a plain index whole. Past this it gets one in blocks, and loads only those it
// needs.
const auto most_results_in_a_plain_index = static_cast<int64_t>(test_limit("plain_index", 100'000));

std::string sha256_of(const fs::path& path, uint64_t length) {
  const File file = File::open_to_read(path);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_sha256());
  std::vector<char> piece(piece_size);
  for (uint64_t offset = 0; offset < length; offset += piece.size()) {
    piece.resize(std::min<uint64_t>(piece_size, length - offset));
    EVP_DigestUpdate(context.get(), piece.data(), file.read_at(offset, piece));
  }
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal(context.get(), digest.data(), nullptr);
  return fmt::format("sha256:{:02x}", fmt::join(digest, ""));
}

// A file of the package that is made here, and has no name until it is in the ZIP.
class Part {
 public:
  explicit Part(std::string name) : name_(std::move(name)) {}

  void append(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= piece_size) flush();
  }
  void flush() {
    file_.write_at(written_, buffer_);
    written_ += buffer_.size();
    buffer_.clear();
  }

  const std::string& name() const { return name_; }
  uint64_t size() const { return written_ + buffer_.size(); }
  fs::path path() const { return file_.path_while_open(); }

 private:
  std::string name_;
  File file_ = File::temporary(storage::temporary_folder());
  std::string buffer_;
  uint64_t written_ = 0;
};

// Gzip members of many lines each, and a summary with each one's first key and place.
class BlockedIndex {
 public:
  BlockedIndex(Part& blocks, Part& summary) : blocks_(blocks), summary_(summary) {
    summary_.append(R"(!meta 0 {"format":"cdxj-gzip-1.0","filename":"index.cdx.gz"})"
                    "\n");
  }

  void add(std::string_view line) {
    lines_ += line;
    if (++count_ % lines_in_a_block == 0) close_block();
  }

  void close_block() {
    if (lines_.empty()) return;
    storage::Spool member(space_);
    gzip_.start(lines_.size(), {});
    gzip_.finish(lines_, member);
    summary_.append(fmt::format("{} {{\"offset\":{},\"length\":{}}}\n",
                                lines_.substr(0, lines_.find(" {")), blocks_.size(),
                                member.size()));
    member.read([&](std::string_view bytes) {
      blocks_.append(bytes);
      return true;
    });
    lines_.clear();
  }

 private:
  Part& blocks_;
  Part& summary_;
  storage::SpoolSpace space_{storage::temporary_folder(), storage::Spool::most_in_memory};
  storage::GzipWriter gzip_;
  std::string lines_;
  size_t count_ = 0;
};

void add_index(const std::vector<WarcFile>& warcs, bool is_large, size_t memory,
               std::list<Part>& parts) {
  Part& index = parts.emplace_back(is_large ? "indexes/index.cdx.gz" : "indexes/index.cdxj");
  std::optional<BlockedIndex> blocked;
  if (is_large) blocked.emplace(index, parts.emplace_back("indexes/index.idx"));
  // The replayer picks a block by its own key, and ignores the keys of a plain index.
  index_warcs(warcs, {is_large ? replayweb_key : pywb_key, true}, memory,
              [&](std::string_view line) { blocked ? blocked->add(line) : index.append(line); });
  if (blocked) blocked->close_block();
}

// Each version of each HTML page, once. Their ids count on from `ids_taken`.
void add_pages(const storage::JobFolder& folder, int64_t last_result, int64_t ids_taken, Part& list,
               Json& first) {
  storage::CrawlReader(folder.database()).for_each_stored(0, [&](const storage::PageRow& page) {
    const storage::Result& result = page.result;
    if (result.id > last_result) return false;
    if (result.status / 100 != 2 || result.change == storage::Change::unchanged ||
        (result.title.empty() &&
         (page.kind != storage::UrlKind::page || !is_html(result.content_type, "")))) {
      return true;
    }
    const Json line = {{"id", std::to_string(ids_taken + result.id)},
                       {"url", page.url},
                       {"ts", storage::iso_date(result.fetched_at)},
                       {"title", result.title.empty() ? page.url : result.title}};
    list.append(json_line(line) + "\n");
    if (first.is_null()) first = line;
    return true;
  });
}

}  // namespace

void export_wacz(std::span<const storage::JobFolder> folders, const File& output, size_t memory) {
  storage::ZipWriter zip(output);
  // In this order, every page listed is in the WARCs, though a crawl may be adding to both.
  std::vector<int64_t> last_results;
  for (const storage::JobFolder& folder : folders)
    last_results.push_back(storage::CrawlReader(folder.database()).last_result());
  const std::vector<WarcFile> warcs = committed_warcs(folders);
  std::list<Part> parts;
  Part& list = parts.emplace_back("pages/pages.jsonl");
  list.append(R"({"format":"json-pages-1.0","id":"pages","title":"All Pages"})"
              "\n");
  Json first_page;
  int64_t results = 0;
  for (size_t i = 0; i < folders.size(); results += last_results[i++])
    add_pages(folders[i], last_results[i], results, list, first_page);
  add_index(warcs, results > most_results_in_a_plain_index, memory, parts);

  Json manifest = {{"profile", "data-package"},
                   {"wacz_version", "1.1.1"},
                   {"title", fs::canonical(folders[0].root()).filename().string()},
                   {"created", storage::iso_date(storage::wall_now())},
                   {"software", "bloomcrawl " BLOOMCRAWL_VERSION}};
  if (!first_page.is_null()) {
    manifest["mainPageUrl"] = first_page["url"];
    manifest["mainPageDate"] = first_page["ts"];
  }
  const auto add = [&](const std::string& name, const fs::path& path, uint64_t length) {
    zip.add(name, path, length);
    manifest["resources"].push_back({{"name", fs::path(name).filename().string()},
                                     {"path", name},
                                     {"hash", sha256_of(path, length)},
                                     {"bytes", length}});
  };
  for (const WarcFile& warc : warcs)
    add("archive/" + warc.path.filename().string(), warc.path, warc.length);
  for (Part& part : parts) {
    part.flush();
    add(part.name(), part.path(), part.size());
  }

  const auto add_json = [&](Part& part, const Json& content) {
    part.append(json_line(content) + "\n");
    part.flush();
    zip.add(part.name(), part.path(), part.size());
  };
  Part& package = parts.emplace_back("datapackage.json");
  add_json(package, manifest);
  add_json(parts.emplace_back("datapackage-digest.json"),
           {{"path", package.name()}, {"hash", sha256_of(package.path(), package.size())}});
  zip.finish();
}

}  // namespace crawler::inline read
