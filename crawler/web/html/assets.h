// Which of a tag's attributes name something that the page needs in order to display.
#pragma once

#include <functional>
#include <string_view>

#include "crawler/web/html/tag.h"

namespace crawler::inline web {

// They count on any element, so that custom elements and lazy loaders are covered.
inline constexpr AttributeSet asset_attributes =
    ((AttributeSet{1} << static_cast<unsigned>(Attribute::other)) - set_of(Attribute::srcset)) |
    set_of(Attribute::src);

// Gives `take` each URL, as it stands in the page. The style attribute is the caller's.
void for_each_asset(const Tag& tag, const std::function<void(std::string_view)>& take);

}  // namespace crawler::inline web
