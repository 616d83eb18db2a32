#pragma once

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/e2e/job.h"

namespace e2e {

using nlohmann::json;

inline std::vector<json> json_lines(const std::string& text) {
  std::vector<json> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(json::parse(line));
  return lines;
}

// One field of each object, sorted. Null reads as empty.
template <class Objects>
Strings column(const Objects& objects, const std::string& name) {
  Strings values;
  for (const json& object : objects)
    values.push_back(object.at(name).is_null() ? "" : object.at(name).get<std::string>());
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace e2e
