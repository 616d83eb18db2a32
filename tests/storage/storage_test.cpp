#include <gmock/gmock.h>

#include <random>

#include "storage/job_folder.h"
#include "storage/warc_encoder.h"
#include "storage/warc_reader.h"
#include "storage/warc_writer.h"
#include "tests/support/files.h"

namespace storage {
namespace {

std::vector<WarcRow> store(auto&& writer, Batch& batch) {
  std::vector<WarcRow> files = writer.place(batch);
  writer.write();
  return files;
}

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string noise(size_t size) {
  std::mt19937 random(static_cast<unsigned>(size));
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string contents(const Spool& spool) {
  std::string bytes;
  spool.read([&](std::string_view piece) { return !bytes.append(piece).empty(); });
  return bytes;
}

TEST(Spool, GoesToDiskWhenTheSharedMemoryIsTakenAndGivesItBack) {
  const tests::ScratchFolder folder;
  SpoolSpace space(folder.path(), 1000);
  std::optional<Spool> first(space);
  first->append(noise(800));
  Spool second(space);
  second.append("head");
  second.append(noise(700));
  EXPECT_FALSE(first->on_disk());
  EXPECT_TRUE(second.on_disk());
  EXPECT_EQ(contents(second), "head" + noise(700));
  EXPECT_TRUE(fs::is_empty(folder.path()));

  first.reset();
  Spool third(space);
  third.append(noise(1000));
  EXPECT_FALSE(third.on_disk());
}

TEST(Sha1, WritesTheDigestInBase32) {
  Sha1 sha1;
  EXPECT_EQ(sha1.finish(), "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ");
  sha1.add("abc");
  EXPECT_EQ(sha1.finish(), "sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5");
}

class Warc : public testing::Test {
 protected:
  WarcWriter writer(const std::vector<WarcRow>& committed, uint64_t file_size = 1 << 30) {
    fs::create_directory(folder);
    return WarcWriter({folder, "job", file_size, "software: test\r\n"}, committed);
  }

  Batch batch_of(std::initializer_list<size_t> sizes, Texture texture = Texture::unknown) {
    Batch batch;
    for (const size_t size : sizes) {
      Spool body(space);
      body.append(noise(size));
      Page& page = batch.pages.emplace_back(Page{.records = Spool(space)});
      page.result.digest = WarcEncoder().encode({.url = "http://a.test/",
                                                 .request = "GET / HTTP/1.1\r\n\r\n",
                                                 .response_head = "HTTP/1.1 200 OK\r\n\r\n"},
                                                {.body = &body, .texture = texture}, page.records);
    }
    return batch;
  }

  tests::ScratchFolder scratch;
  const fs::path folder = scratch / "warc";
  SpoolSpace space{scratch.path(), 1 << 20};
};

TEST_F(Warc, RecordsOfAnySizeAreReadBackWhereTheBatchSaysTheyAre) {
  Batch batch;
  for (const Texture texture : {Texture::unknown, Texture::text, Texture::compressed}) {
    for (Page& page : batch_of({0, 1, 3000, 65'535, 300'000, 5'000'000}, texture).pages)
      batch.pages.push_back(std::move(page));
  }
  const WarcRow warc = store(writer({}), batch).at(0);
  WarcReader reader(folder / warc.name, warc.length);
  EXPECT_EQ(reader.next().value().field("warc-type"), "warcinfo");
  for (const Page& page : batch.pages) {
    const WarcRecord response = reader.next().value();
    EXPECT_EQ(response.offset, page.result.place.offset);
    EXPECT_EQ(response.field("warc-payload-digest"), page.result.digest);
    EXPECT_EQ(reader.next().value().field("warc-concurrent-to"), response.field("warc-record-id"));
  }
  EXPECT_FALSE(reader.next());
}

TEST_F(Warc, RecoverySetsAsideWhatIsPastTheCommitAndLeavesOtherPeoplesFiles) {
  WarcWriter first = writer({}, 5000);
  Batch committed_batch = batch_of({100});
  Batch lost_batch = batch_of({6000, 100});
  const std::vector<WarcRow> committed = store(first, committed_batch);
  const std::vector<WarcRow> lost = store(first, lost_batch);
  ASSERT_EQ(lost.size(), 2U);
  tests::write_file(folder / "mine.warc.gz", "x");
  const std::string tail = tests::read_file(folder / lost[0].name).substr(committed[0].length);
  const std::string whole = tests::read_file(folder / lost[1].name);

  EXPECT_EQ(writer(committed).bytes_set_aside(), tail.size() + whole.size());
  tests::write_file(folder / lost[1].name, "after another crash");
  writer(committed);
  const auto set_aside = [&](const std::string& name) {
    return tests::read_file(scratch / "set-aside" / (name + ".warc.gz"));
  };
  EXPECT_TRUE(set_aside("job-00001.from-" + std::to_string(committed[0].length)) == tail);
  EXPECT_TRUE(set_aside("job-00002.from-0") == whole);
  EXPECT_EQ(set_aside("job-00002.from-0.2"), "after another crash");
  EXPECT_EQ(writer(committed).bytes_set_aside(), 0U);
  EXPECT_EQ(fs::file_size(folder / committed[0].name), committed[0].length);
  EXPECT_FALSE(fs::exists(folder / lost[1].name));
  EXPECT_TRUE(fs::exists(folder / "mine.warc.gz"));
}

TEST_F(Warc, AFileShorterThanCommittedIsAnError) {
  Batch batch = batch_of({100});
  const std::vector<WarcRow> committed = store(writer({}), batch);
  fs::resize_file(folder / committed[0].name, committed[0].length - 1);
  EXPECT_THAT([&] { writer(committed); },
              ThrowsMessage<std::runtime_error>(HasSubstr(committed[0].name)));
}

TEST(JobFolder, AFailedCreationLeavesNothing) {
  const tests::ScratchFolder scratch;
  JobFolder folder(scratch / "job");
  EXPECT_THROW(folder.create([](CrawlDatabase&) { throw std::logic_error("no"); }),
               std::logic_error);
  EXPECT_FALSE(fs::exists(scratch / "job"));
}

TEST(JobFolder, KnowsItsOwnFiles) {
  const tests::ScratchFolder scratch;
  JobFolder folder(scratch / "job");
  folder.create([](CrawlDatabase&) {});
  EXPECT_TRUE(folder.owns(scratch / "job/../job/crawl.db-wal"));
  EXPECT_TRUE(folder.owns(scratch / "job/warc/any.warc.gz"));
  EXPECT_FALSE(folder.owns(scratch / "job/pages.jsonl"));
  EXPECT_FALSE(folder.owns(scratch / "crawl.db"));
}

TEST(Sqlite, KeepsTextValidAndOtherBytesAsTheyAre) {
  Connection database(1 << 20, "CREATE TABLE t(text TEXT)");
  const auto stored = [&](const auto& value) {
    Query found = database.query("SELECT typeof(?1) || ' ' || hex(?1)", value);
    return found.next() ? std::string(found.text(0)) : "";
  };
  EXPECT_EQ(stored(std::string_view("\u00E9")), "text C3A9");
  EXPECT_EQ(stored(OrNull{"\xE9;\u00E9\xC3"}), "text EFBFBD3BC3A9EFBFBD");
  EXPECT_EQ(stored(Verbatim{"\u00E9"}), "text C3A9");
  EXPECT_EQ(stored(Verbatim{"\xE9"}), "blob E9");
}

TEST(CrawlDatabase, ATransactionThatThrowsWritesNothing) {
  const tests::ScratchFolder scratch;
  CrawlDatabase::create(scratch / "db");
  CrawlDatabase database(scratch / "db");
  const auto half_done = [&] {
    database.set_property("name", "value");
    throw std::logic_error("no");
  };
  EXPECT_THROW(database.transaction(half_done), std::logic_error);
  EXPECT_EQ(database.property("name"), "");
}

TEST(CrawlDatabase, NoticesCountersThatTheTablesContradict) {
  const tests::ScratchFolder scratch;
  CrawlDatabase::create(scratch / "db");
  CrawlDatabase database(scratch / "db");
  Batch batch;
  for (Row row = 1; row <= 100; ++row) batch.urls.push_back({row, row % 3, "http://a.test/"});
  batch.counters[Counter::seen] = 100;
  database.write(batch);
  database.write(batch.counters);
  EXPECT_THAT(database.inconsistencies(), testing::IsEmpty());

  ++batch.counters[Counter::fetched];
  database.write(batch.counters);
  EXPECT_THAT(database.inconsistencies(), testing::Contains(HasSubstr("fetched URLs")));
}

}  // namespace
}  // namespace storage
