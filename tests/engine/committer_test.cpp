#include "crawler/commit/committer.h"

#include "tests/engine/rig.h"

namespace crawler {
namespace {

using storage::Counter;

class Commit : public Rig {
 protected:
  void SetUp() override {
    begin();
    warcs.emplace(
        storage::WarcWriter::Options{
            .folder = folder.warcs(), .prefix = "test", .file_size = 1 << 20},
        database->warcs());
  }

  void commit(const std::function<void()>& also = {}) {
    Committer{*database, *warcs, shared->journal, shared->frontier, shared->store, *seen}.commit(
        also);
    shared->frontier.page(*queues, Clock::now());
  }
  storage::Row add_link(const std::string& target) {
    return LinkIntake(*shared).add_neighbour(site.url(target), nullptr, {1, 1}).row;
  }
  void finish(frontier::Lease lease, storage::Result result = {.status = 200}) {
    storage::Page page{.result = std::move(result), .records = storage::Spool(shared->spools)};
    page.records.append("records");
    shared->journal.finish(std::move(lease), std::move(page), {}, Clock::now());
  }
  storage::CrawlReader reader() const { return storage::CrawlReader(folder.database()); }

  std::optional<storage::WarcWriter> warcs;
};

TEST_F(Commit, WritesAPageWithItsLinksAndNamesItsRecords) {
  frontier::Lease seed = next_lease();
  const storage::Row link = add_link("/next");
  finish(std::move(seed));
  EXPECT_EQ(reader().counters()[Counter::seen], 0);
  commit();

  EXPECT_TRUE(reader().is_queued(reader().url(link).value()));
  const storage::WarcPlace place = reader().final_result(1).value().place;
  const std::string file = tests::read_file(folder.warcs() / reader().warcs().at(0).name);
  EXPECT_EQ(file.substr(place.offset, place.length), "records");
  EXPECT_THAT(reader().inconsistencies(), IsEmpty());
}

TEST_F(Commit, WritesNothingWhenItFails) {
  commit();
  frontier::Lease seed = next_lease();
  const storage::Row link = add_link("/next");
  shared->store.put(storage::SiteCookies{"a.test", "line"});
  finish(std::move(seed));
  EXPECT_THROW(commit([] { throw std::runtime_error("the disk is full"); }), std::runtime_error);

  EXPECT_TRUE(reader().is_queued(reader().url(1).value()));
  EXPECT_FALSE(reader().url(link));
  EXPECT_FALSE(reader().find<storage::SiteCookies>("a.test"));
  EXPECT_THAT(reader().inconsistencies(), IsEmpty());
}

TEST_F(Commit, EndsTheCrawlOnlyOnceTheLastPageIsDurable) {
  finish(next_lease());
  EXPECT_TRUE(shared->journal.wants_commit());
  EXPECT_EQ(shared->journal.ending(), frontier::Ending::none);
  commit();
  EXPECT_FALSE(shared->journal.wants_commit());
  EXPECT_EQ(shared->journal.ending(), frontier::Ending::out_of_work);
}

TEST_F(Commit, KeepsAFailedTryOnlyUntilItsUrlHasAResult) {
  shared->journal.add_failed_try(1, {.status = 502, .error = "bad gateway"});
  commit();
  EXPECT_EQ(reader().result(1).value().status, 502);
  finish(next_lease());
  commit();
  EXPECT_EQ(reader().result(1).value().status, 200);
  EXPECT_FALSE(reader().has_failed_tries());
}

TEST_F(Commit, AFactIsKnownBeforeAndAfterItAndTheLatestWins) {
  const auto known = [&] {
    return shared->store.find<storage::SiteCookies>("a.test").value().lines;
  };
  shared->store.put(storage::SiteCookies{"a.test", "old"});
  EXPECT_EQ(known(), "old");
  commit([&] { shared->store.put(storage::SiteCookies{"a.test", "new\xff"}); });
  EXPECT_EQ(known(), "new\xff");
  commit();
  EXPECT_EQ(known(), "new\xff");
  EXPECT_EQ(reader().find<storage::SiteCookies>("a.test").value().lines, "new\xff");
}

TEST_F(Commit, AFullJournalHoldsLeasesBackUntilIt) {
  shared->journal.add_left_out({{.url = std::string(budget.journal, 'x')}});
  std::vector<frontier::Lease> leases;
  shared->frontier.lease(0, Clock::now(), leases);
  EXPECT_THAT(leases, IsEmpty());
  EXPECT_TRUE(shared->journal.wants_commit());
  commit();
  EXPECT_EQ(next_lease().task.url.row, 1);
}

}  // namespace
}  // namespace crawler
