#include "crawler/web/html/guards.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "crawler/web/ascii.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler::inline web {
namespace {

std::string lower_value(const Tag& tag, Attribute attribute) {
  return ascii_lower(trim(tag[attribute].value_or("")));
}

// Whether one of the words ends a class, or a part of it between hyphens or underscores. So
// "delete" is in "btn-delete-row" and "submitdelete", and not in "deleted".
bool has_class_word(std::string_view classes, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    for (std::size_t at = classes.find(word); at != std::string_view::npos;
         at = classes.find(word, at + 1)) {
      const std::size_t end = at + word.size();
      if (end == classes.size() || !is_ascii_alpha(classes[end])) return true;
    }
    return false;
  });
}

bool has_action_class(const Tag& tag) {
  return has_class_word(lower_value(tag, Attribute::classes),
                        {"delete", "trash", "destroy", "logout", "log-out", "signout", "sign-out"});
}

}  // namespace

Attribute control_attribute(std::string_view name) {
  if (name == "action" || name == "formaction") return Attribute::action;
  if (name == "type") return Attribute::type;
  if (name == "class") return Attribute::classes;
  if (name == "title" || name == "aria-label") return Attribute::tooltip;
  if (contains_any(name, {"confirm"})) return Attribute::confirmation;
  if (name.ends_with("method")) return Attribute::method;
  if (contains_any(name, {"click"})) return Attribute::click_handler;
  if (contains_any(name, {"hx-post", "hx-put", "hx-patch", "hx-delete", "ic-post-to", "ic-put-to",
                          "ic-patch-to", "ic-delete-from"})) {
    return Attribute::request;
  }
  return Attribute::other;
}

std::string_view guard_of_link(const Tag& link) {
  if (link[Attribute::request] ||
      equals_any(lower_value(link, Attribute::method), {"post", "put", "patch", "delete"})) {
    return "a method other than GET";
  }
  const std::string handler = lower_value(link, Attribute::click_handler);
  const bool has_confirmation =
      link[Attribute::confirmation] && lower_value(link, Attribute::confirmation) != "false";
  if (has_confirmation || contains_any(handler, {"confirm", "are you sure"}) ||
      has_class_word(lower_value(link, Attribute::classes), {"confirm", "confirmation"})) {
    return "a confirmation";
  }
  if (contains_any(handler, {"submit(", ".post("})) return "a script that submits a form";
  if (has_action_class(link)) return "the class of a delete or logout button";
  return {};
}

std::string_view guard_of_icon(const Tag& icon) {
  return has_action_class(icon) ? "the icon of a delete or logout button" : "";
}

}  // namespace crawler::inline web
