// The pages in HTML files and in any tool's WARCs, plain or compressed with gzip or zstd.
#pragma once

#include "crawler/read/pipeline.h"

namespace crawler::inline read {

// "-" is standard input. `base` is the URL of the HTML files, or empty. A file that cannot be read
// to its end gives what it can, and a message to `complain`.
CaptureSource file_captures(std::vector<std::string> paths, std::string base,
                            std::function<void(const std::string&)> complain);

}  // namespace crawler::inline read
