#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace crawler::inline read {

using Json = nlohmann::ordered_json;

// On one line, in valid UTF-8, and with no character that a terminal would act on.
std::string json_line(const Json& value);

// The same for a string, and quicker.
void append_json_string(std::string& out, std::string_view text);

}  // namespace crawler::inline read
