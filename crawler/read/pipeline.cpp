#include "crawler/read/pipeline.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "crawler/job/budget.h"
#include "storage/folder.h"

namespace crawler::inline read {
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
  std::vector<ResponseLoader> loaders(threads_);
  const auto first = [&](tbb::flow_control& flow) {
    Item capture = source(spools_);
    if (!capture) flow.stop();
    return capture;
  };
  const auto middle = [&](const Item& capture) {
    const auto thread = static_cast<size_t>(tbb::this_task_arena::current_thread_index());
    if (!capture->records.empty())
      loaders[thread].load(capture->records, spools_, capture->response);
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

}  // namespace crawler::inline read
