// The `links` export: a line for each link of each page.
#pragma once

#include "crawler/engine/console.h"
#include "crawler/engine/settings.h"
#include "crawler/export/line.h"
#include "crawler/export/output.h"
#include "crawler/export/pipeline.h"

namespace crawler {

struct LinksOptions {
  Dialect dialect = Dialect::json;
  bool with_assets = false;
  size_t memory = 0;
};

// Targets are normalised as under `settings`.
void export_links(const CaptureSource& source, const LinksOptions& options,
                  const Settings& settings, Output& out, Console& console);

}  // namespace crawler
