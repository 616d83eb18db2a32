// A page against what an earlier pass found at its URL.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/rows.h"

namespace crawler::inline engine {

// The headers that let a server answer 304. None if the earlier result could not stand for the
// page.
std::vector<std::string> conditions_from(const storage::Result& earlier);

// The result of a 304: the earlier one, as confirmed by `answer`.
storage::Result confirmed(storage::Result earlier, const storage::Result& answer);

storage::Change change_between(const std::optional<storage::Result>& earlier,
                               const storage::Result& now);

}  // namespace crawler::inline engine
