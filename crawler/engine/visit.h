// One lease on its way from the frontier to the journal. Fetcher::advance() shows that way.
#pragma once

#include "crawler/capture/sight.h"
#include "crawler/fetch/fetch.h"

namespace crawler::inline engine {

enum class Stage : uint8_t {
  leased,
  fetched,   // the gateway has given it back
  answered,  // its host is free again, and it is read on its fetcher's event loop
  large,     // it is read on a thread for large pages
};

struct Visit : Fetch {
  using Fetch::Fetch;

  Stage stage = Stage::leased;
  std::optional<storage::Result> earlier;  // of the last pass
};

}  // namespace crawler::inline engine
