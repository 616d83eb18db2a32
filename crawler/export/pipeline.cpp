#include "crawler/export/pipeline.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "crawler/engine/budget.h"
#include "storage/folder.h"
#include "storage/warc_reader.h"

namespace crawler {
namespace {

using storage::WarcReader;

// Returns the record's HTTP head.
std::string read_record(std::unique_ptr<WarcReader>& reader, const std::filesystem::path& warc,
                        const storage::WarcPlace& place, const storage::PayloadSink& take) {
  if (!reader || reader->path() != warc) {
    reader = std::make_unique<WarcReader>(warc, 0, WarcReader::Check::gzip);
  }
  reader->jump_to(place);
  return reader->next(take).value().http_head;
}

struct Readers {
  std::unique_ptr<WarcReader> originals;
  std::unique_ptr<WarcReader> revisits;
};

void load(Capture& capture, Readers& readers, storage::SpoolSpace& spools) {
  storage::Spool& body = capture.response.body = storage::Spool(spools);
  capture.response.head = read_record(readers.originals, capture.warc, capture.place,
                                      [&](std::string_view bytes) { body.append(bytes); });
  if (capture.revisit_warc.empty()) return;
  std::string own = read_record(readers.revisits, capture.revisit_warc, capture.revisit_place, {});
  if (!own.empty()) capture.response.head = std::move(own);
}

}  // namespace

Pipeline::Pipeline(size_t memory) : spools_(storage::temporary_folder(), memory / 8) {
  const Machine machine = measure_machine();
  threads_ = std::clamp<size_t>(std::min(memory >> 24, machine.open_files / 32), 1, machine.cores);
#ifdef __SANITIZE_THREAD__  // It cannot see how a prebuilt TBB hands work over.
  threads_ = 1;
#endif
  // Enough that one slow page idles no thread. Each may hold a file.
  most_in_flight_ = std::clamp<size_t>(machine.open_files / 4, 1, 32 * threads_);
}

void Pipeline::run(const CaptureSource& source, const Work& work) {
  using Item = std::shared_ptr<Capture>;
  std::vector<Readers> readers(threads_);
  const auto first = [&](tbb::flow_control& flow) {
    Item capture = source(spools_);
    if (!capture) flow.stop();
    return capture;
  };
  const auto middle = [&](const Item& capture) {
    const auto thread = static_cast<size_t>(tbb::this_task_arena::current_thread_index());
    if (!capture->warc.empty()) load(*capture, readers[thread], spools_);
    return work(*capture, thread);
  };
  const auto last = [](const Sequel& sequel) {
    if (sequel) sequel();
  };
  tbb::task_arena(static_cast<int>(threads_)).execute([&] {
    using Mode = tbb::filter_mode;
    tbb::parallel_pipeline(most_in_flight_,
                           tbb::make_filter<void, Item>(Mode::serial_in_order, first) &
                               tbb::make_filter<Item, Sequel>(Mode::parallel, middle) &
                               tbb::make_filter<Sequel, void>(Mode::serial_in_order, last));
  });
}

}  // namespace crawler
