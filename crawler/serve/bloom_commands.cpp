#include "crawler/serve/bloom_commands.h"

#include <charconv>
#include <optional>

#include "crawler/web/ascii.h"

namespace crawler::inline serve {
namespace {

constexpr dedup::FilterSpec default_spec{.capacity = 100, .error_rate = 0.01, .expansion = 2};
constexpr size_t most_held = 4096;

template <class Number>
Number number_in(std::string_view text, const char* otherwise) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) throw Declined(otherwise);
  return number;
}

double error_rate_in(std::string_view text) {
  const auto rate = number_in<double>(text, "ERR bad error rate");
  if (!(rate > 0 && rate < 1)) throw Declined("ERR (0 < error rate range < 1)");
  if (rate < dedup::least_error_rate) throw Declined("ERR the error rate may be 1e-18 at least");
  return rate;
}

uint64_t capacity_in(std::string_view text) {
  const auto capacity = number_in<int64_t>(text, "ERR bad capacity");
  if (capacity < 1) throw Declined("ERR (capacity should be larger than 0)");
  if (std::cmp_greater(capacity, dedup::most_capacity))
    throw Declined("ERR the capacity may be 1e15 at most");
  return static_cast<uint64_t>(capacity);
}

// The options of BF.RESERVE and BF.INSERT.
struct Creation {
  dedup::FilterSpec spec = default_spec;
  bool may_create = true;
  Words items;
};

Creation read_options(Words words, bool is_insert) {
  Creation creation;
  std::optional<uint64_t> expansion;
  bool is_fixed = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string option = ascii_lower(words[i].substr(0, 16));
    const auto value = [&] {
      if (++i == words.size()) throw Declined("ERR " + option + " needs a value");
      return words[i];
    };
    if (option == "nonscaling") {
      is_fixed = true;
    } else if (option == "expansion") {
      expansion = number_in<uint64_t>(value(), "ERR bad expansion");
      if (*expansion > dedup::most_expansion)
        throw Declined("ERR the expansion may be 32768 at most");
    } else if (is_insert && option == "capacity") {
      creation.spec.capacity = capacity_in(value());
    } else if (is_insert && option == "error") {
      creation.spec.error_rate = error_rate_in(value());
    } else if (is_insert && option == "nocreate") {
      creation.may_create = false;
    } else if (is_insert && option == "items") {
      creation.items = words.subspan(i + 1);
      break;
    } else {
      throw Declined("ERR Unknown argument received");
    }
  }
  if (!is_insert && is_fixed && expansion > 0)
    throw Declined("ERR Nonscaling filters cannot expand");
  creation.spec.expansion = is_fixed ? 0 : expansion.value_or(default_spec.expansion);
  return creation;
}

}  // namespace

FilterStore::Item& BloomCommands::find_or_create(std::string_view name,
                                                 const dedup::FilterSpec& spec) {
  FilterStore::Item* item = store_.find(name);
  return item != nullptr ? *item : store_.create(name, spec);
}

void BloomCommands::hold(Words words, bool adds) {
  if (held_for_ == nullptr || held_are_adds_ != adds || held_for_->name != words[0] ||
      keys_.size() == most_held) {
    flush();
    held_for_ = adds ? &find_or_create(words[0], default_spec) : store_.find(words[0]);
    if (held_for_ == nullptr) return reply_.boolean(false);
    held_are_adds_ = adds;
    keys_.clear();
  }
  keys_.push_back(held_for_->filter->fingerprint_of(words[1]));
}

void BloomCommands::flush() {
  if (held_for_ == nullptr) return;
  FilterStore::Item& item = *std::exchange(held_for_, nullptr);
  // Each was a command of its own, so a refusal does not end the others.
  for (std::span<const dedup::Fingerprint> left = keys_; !left.empty();) {
    std::string error;
    if (held_are_adds_) {
      error = store_.add(item, left, answers_);
    } else {
      answers_.resize(left.size());
      item.filter->test(left, answers_);
    }
    for (const uint8_t answer : answers_) reply_.boolean(answer != 0);
    if (error.empty()) break;
    reply_.error(error);
    left = left.subspan(answers_.size() + 1);
  }
}

void BloomCommands::reserve(Words words) {
  dedup::FilterSpec spec = read_options(words.subspan(3), false).spec;
  spec.error_rate = error_rate_in(words[1]);
  spec.capacity = capacity_in(words[2]);
  if (store_.find(words[0]) != nullptr) throw Declined("ERR item exists");
  store_.create(words[0], spec);
  reply_.status("OK");
}

void BloomCommands::insert(Words words) {
  const Creation creation = read_options(words.subspan(1), true);
  if (creation.items.empty())
    throw Declined("ERR wrong number of arguments for 'bf.insert' command");
  if (!creation.may_create && store_.find(words[0]) == nullptr) throw Declined("ERR not found");
  add_all(find_or_create(words[0], creation.spec), creation.items);
}

void BloomCommands::add_many(Words words) {
  add_all(find_or_create(words[0], default_spec), words.subspan(1));
}

void BloomCommands::add_all(FilterStore::Item& item, Words items) {
  keys_.clear();
  for (const std::string_view text : items) keys_.push_back(item.filter->fingerprint_of(text));
  const std::string error = store_.add(item, keys_, answers_);
  reply_.array(answers_.size() + (error.empty() ? 0 : 1));
  for (const uint8_t answer : answers_) reply_.boolean(answer != 0);
  if (!error.empty()) reply_.error(error);
}

void BloomCommands::test_many(Words words) {
  reply_.array(words.size() - 1);
  for (const std::string_view item : words.subspan(1)) exists(std::array{words[0], item});
}

void BloomCommands::info(Words words) {
  const FilterStore::Item* item = store_.find(words[0]);
  if (item == nullptr) throw Declined("ERR not found");
  struct Field {
    std::string_view selector;
    std::string_view name;
    uint64_t value;
  };
  const dedup::FilterFacts facts = item->filter->facts();
  std::vector<Field> fields = {{"capacity", "Capacity", facts.capacity},
                               {"size", "Size", facts.bytes},
                               {"filters", "Number of filters", facts.layers},
                               {"items", "Number of items inserted", facts.items},
                               {"expansion", "Expansion rate", item->filter->spec().expansion}};
  if (words.size() > 1) {
    std::erase_if(fields, [&](const Field& field) {
      return !equals_ignoring_case(field.selector, words[1]);
    });
    if (fields.empty()) throw Declined("ERR Invalid information value");
  }
  const bool has_names = words.size() == 1 || reply_.is_resp3;
  has_names ? reply_.map(fields.size()) : reply_.array(1);
  for (const Field& field : fields) {
    if (has_names) reply_.status(field.name);
    field.selector == "expansion" && field.value == 0 ? reply_.null() : reply_.integer(field.value);
  }
}

void BloomCommands::count(Words words) {
  const FilterStore::Item* item = store_.find(words[0]);
  reply_.integer(item == nullptr ? 0 : item->filter->facts().items);
}

}  // namespace crawler::inline serve
