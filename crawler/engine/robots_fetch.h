// Fetching a robots.txt, as RFC 9309 has it: what each answer means for the origin that waits.
#pragma once

#include "crawler/engine/link_intake.h"
#include "crawler/engine/visit.h"

namespace crawler::inline engine {

// The prerequisite that a URL needs while its origin's rules are unknown.
storage::UrlRow robots_txt_for(const Visit& visit);

// Stores the rules and queues their sitemaps, or asks for the next hop, or tells the host to wait.
frontier::Frontier::PrerequisiteReport conclude_robots_fetch(const Visit& visit, Shared& shared,
                                                             LinkIntake& intake);

}  // namespace crawler::inline engine
