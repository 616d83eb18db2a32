#include "crawler/commit/committer.h"

#include "crawler/commit/redirects.h"

namespace crawler::inline commit {

using storage::Counter;

void Committer::commit(const std::function<void()>& also) const {
  storage::Counters filter;
  filter[Counter::false_positives] = seen.take_false_positives();
  journal.count(filter);

  storage::Batch batch = journal.take();
  frontier::Corrections corrections;
  if (!batch.empty() || also) {
    const int64_t revisits = originals != nullptr ? originals->revisit_known(batch) : 0;
    const std::vector<storage::WarcRow> files = warcs.write(batch);
    database.transaction([&] {
      database.write(batch);
      database.write(files);
      corrections = settle_redirects(database, batch, frontier.level());
      corrections.counters[Counter::revisits] += revisits;
      database.write(storage::Counters(batch.counters) += corrections.counters);
      if (also) also();
    });
    if (originals != nullptr) originals->committed();
  }
  journal.count(corrections.counters);
  store.committed(batch);
  frontier.committed(batch, corrections);
  seen.commit(batch.counters[Counter::seen]);
}

}  // namespace crawler::inline commit
