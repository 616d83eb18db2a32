// A job's TOML file.
#pragma once

#include <filesystem>

#include "crawler/job/options.h"

namespace crawler::inline job {

// Gives the keys under the names of their flags, with paths made relative to the file's folder.
// An array of seeds comes as "URL", like typed ones. Throws UsageError, naming the line.
Arguments read_config(const std::filesystem::path& path);

// The flags, over the file that their --config names.
Arguments with_config(const Arguments& flags);

}  // namespace crawler::inline job
