#include "crawler/commit/committer.h"

#include "crawler/commit/redirects.h"

namespace crawler::inline commit {

using storage::Counter;

void Committer::commit(const std::function<void()>& also) {
  storage::Counters filter;
  filter[Counter::false_positives] = seen.take_false_positives();
  journal.count(filter);

  storage::Batch batch = journal.take();
  frontier::Corrections corrections;
  if (!batch.empty() || also) {
    const int64_t revisits = originals != nullptr ? originals->revisit_known(batch) : 0;
    const std::vector<storage::WarcRow> files = warcs.place(batch);
    std::future<void> records;
    if (!files.empty()) records = archiver.run([this] { warcs.write(); });
    database.transaction([&] {
      database.write(batch);
      database.write(files);
      corrections = settle_redirects(database, batch, frontier.level());
      corrections.counters[Counter::revisits] += revisits;
      database.write(storage::Counters(batch.counters) += corrections.counters);
      if (also) also();
      if (records.valid()) records.get();
    });
    if (originals != nullptr) originals->committed();
  }
  journal.count(corrections.counters);
  store.committed(batch);
  frontier.committed(batch, corrections);
  seen.commit(batch.counters[Counter::seen]);
  constexpr size_t most_freed_here = 2000;
  if (batch.urls.size() + batch.left_out.size() + batch.pages.size() > most_freed_here)
    archiver.run([spent = std::move(batch)]() mutable { spent = {}; });
}

}  // namespace crawler::inline commit
