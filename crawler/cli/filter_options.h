// What the `filter` commands share.
#pragma once

#include "crawler/cli/command.h"
#include "dedup/filter_file.h"

namespace crawler::inline cli {

Command filter_plan_command();
Command filter_info_command();
Command filter_serve_command();

inline constexpr Parameter capacity_option{"capacity", "N",
                                           "How many items to make room for, such as 10M"};
inline constexpr Parameter error_rate_option{
    "error-rate", "P", "The share of absent items that may be taken for present", Form::value,
    "0.01"};
inline constexpr Parameter no_grow_option{
    "no-grow", "", "Refuse items past the capacity, and take less space", Form::flag};

dedup::FilterSpec filter_spec(const Arguments& arguments);

uint64_t machine_memory();
dedup::FilterFile open_filter(const std::filesystem::path& path);

}  // namespace crawler::inline cli
