#pragma once

namespace crawler::inline console {

// Thrown to drop the work in hand when the crawl is stopping. What was not finished stays queued.
struct Interrupted {};

}  // namespace crawler::inline console
