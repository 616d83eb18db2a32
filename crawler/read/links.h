// The `links` export: a line for each link of each page.
#pragma once

#include "crawler/console/console.h"
#include "crawler/job/settings.h"
#include "crawler/read/line.h"
#include "crawler/read/output.h"
#include "crawler/read/pipeline.h"

namespace crawler::inline read {

struct LinksOptions {
  Dialect dialect = Dialect::json;
  bool with_assets = false;
  size_t memory = 0;
};

// Targets are normalised as under `settings`.
void export_links(const CaptureSource& source, const LinksOptions& options,
                  const Settings& settings, Output& out, Console& console);

}  // namespace crawler::inline read
