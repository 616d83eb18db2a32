// What Gumbo's tree holds, as the reference for the scanner.
#pragma once

#include <gumbo.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "crawler/web/ascii.h"
#include "crawler/web/html/page_scanner.h"
#include "crawler/web/html/refresh.h"

namespace tests {

struct GumboPage {
  std::set<std::string> hrefs;
  std::string base;   // empty if there is none
  std::string title;  // with its whitespace as it stands
  // After a repeated attribute with no value, Gumbo wrongly glues that name to the next one.
  bool glued_names = false;
};

namespace gumbo {

inline const char* attribute(const GumboElement& element, const char* name) {
  const GumboAttribute* const found = gumbo_get_attribute(&element.attributes, name);
  return found != nullptr ? found->value : nullptr;
}

inline bool is_related_page(const char* rel) {
  std::istringstream text(crawler::ascii_lower(rel != nullptr ? rel : ""));
  std::set<std::string> words;
  for (std::string word; text >> word;) words.insert(word);
  return !words.contains("stylesheet") &&
         (words.contains("next") || words.contains("prev") || words.contains("previous") ||
          words.contains("alternate"));
}

inline std::optional<std::string_view> link_of(const GumboElement& element) {
  const char* href = nullptr;
  if (element.tag == GUMBO_TAG_A || element.tag == GUMBO_TAG_AREA ||
      (element.tag == GUMBO_TAG_LINK && is_related_page(attribute(element, "rel")))) {
    href = attribute(element, "href");  // Gumbo gives xlink:href this name too
  } else if (element.tag == GUMBO_TAG_FRAME || element.tag == GUMBO_TAG_IFRAME) {
    href = attribute(element, "src");
  } else if (element.tag == GUMBO_TAG_META) {
    const char* const pragma = attribute(element, "http-equiv");
    const char* const content = attribute(element, "content");
    if (pragma != nullptr && content != nullptr && crawler::ascii_lower(pragma) == "refresh") {
      return crawler::refresh_target(content);
    }
  }
  if (href == nullptr) return std::nullopt;
  return href;
}

inline bool has_glued_names(const GumboElement& element) {
  for (unsigned i = 0; i < element.attributes.length; ++i) {
    const auto& name = static_cast<GumboAttribute*>(element.attributes.data[i])->original_name;
    if (std::string_view(name.data, name.length).find_first_of(" \n/") < name.length) return true;
  }
  return false;
}

// Writes fields that each end in a NUL and begin with a letter for their kind.
inline void write_fields(const GumboNode& node, std::string& out) {
  if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) return;
  const auto write = [&out](char kind, std::string_view text) {
    out += kind + std::string(text) + '\0';
  };
  const GumboElement& element = node.v.element;
  const auto* const* children = reinterpret_cast<GumboNode**>(element.children.data);
  if (const auto href = link_of(element)) write('h', *href);
  if (has_glued_names(element)) write('g', "");
  if (element.tag_namespace == GUMBO_NAMESPACE_HTML) {
    const char* const href = attribute(element, "href");
    if (element.tag == GUMBO_TAG_BASE && href != nullptr) write('b', href);
    if (element.tag == GUMBO_TAG_TITLE && element.children.length == 1) {
      write('t', children[0]->v.text.text);
    }
  }
  for (unsigned i = 0; i < element.children.length; ++i) write_fields(*children[i], out);
}

[[noreturn]] inline void run_child(const std::vector<std::string>& pages, std::size_t first,
                                   std::FILE* file) {
  prctl(PR_SET_DUMPABLE, 0);
  close(STDERR_FILENO);
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  for (std::size_t i = first; i < pages.size(); ++i) {
    GumboOutput* const output =
        gumbo_parse_with_options(&options, pages[i].data(), pages[i].size());
    std::string fields;
    write_fields(*output->root, fields);
    gumbo_destroy_output(&options, output);
    std::fwrite(fields.c_str(), 1, fields.size() + 1, file);  // an empty field ends the page
    std::fflush(file);
  }
  _exit(0);
}

}  // namespace gumbo

// Gumbo aborts on some pages, so it runs in a child process, and those pages have no result.
inline std::vector<std::optional<GumboPage>> parse_with_gumbo(
    const std::vector<std::string>& pages) {
  std::vector<std::optional<GumboPage>> results;
  while (results.size() < pages.size()) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
    const pid_t child = file ? fork() : -1;
    if (child < 0) throw std::runtime_error("cannot start a process for Gumbo");
    if (child == 0) gumbo::run_child(pages, results.size(), file.get());
    waitpid(child, nullptr, 0);

    if (std::fseek(file.get(), 0, SEEK_SET) != 0)
      throw std::runtime_error("cannot read the file again");
    GumboPage page;
    std::string field;
    for (int c = 0; (c = std::fgetc(file.get())) != EOF;) {
      if (c != 0) {
        field += static_cast<char>(c);
        continue;
      }
      if (field.empty()) results.emplace_back(std::exchange(page, {}));
      if (field.starts_with('h')) page.hrefs.insert(field.substr(1));
      if (field.starts_with('b') && page.base.empty()) page.base = field.substr(1);
      if (field.starts_with('t') && page.title.empty()) page.title = field.substr(1);
      page.glued_names |= field == "g";
      field.clear();
    }
    if (results.size() < pages.size()) results.emplace_back();
  }
  return results;
}

}  // namespace tests
