// Markup that keeps a browser from simply fetching a link: a confirmation, or another method.
#pragma once

#include <string_view>

#include "crawler/web/html/tag.h"

namespace crawler::inline web {

// Which of the control attributes a name is or resembles, or Attribute::other. Each script library
// has names of its own, such as data-confirm, hx-confirm and data-turbo-confirm. `name` is in lower
// case, and may have lost its start.
Attribute control_attribute(std::string_view name);

// What guards this link, as a phrase of static storage that reads after "it has". Empty if nothing.
std::string_view guard_of_link(const Tag& link);
// The same for an element inside a link, such as the icon of a bin.
std::string_view guard_of_icon(const Tag& icon);

}  // namespace crawler::inline web
