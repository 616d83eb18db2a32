// Keeps the runs few, since a look-up may have to read each of them.
#pragma once

#include <atomic>

#include "dedup/sorted_run.h"

namespace dedup {

// Four or more runs of like size, the smallest such; or none. Each entry is thus rewritten once for
// every fourfold growth of the set.
Runs choose_merge(const Runs& runs);

// Adds the entries of all the runs to `out`, in order. False if `cancelled` cut that short.
bool merge(const Runs& runs, RunWriter& out, const std::atomic<bool>& cancelled);

}  // namespace dedup
