#include "crawler/rules/route.h"

#include <algorithm>

#include "crawler/rules/action_words.h"
#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline rules {
namespace {

std::string decode_form_text(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decode(spaced);
}

}  // namespace

Extension extension_of(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return Extension::none;
  const std::string ending = ascii_lower(name.substr(dot + 1));
  if (equals_any(ending, {"php", "php3", "php5", "phtml", "asp", "aspx", "ashx", "jsp", "jspa",
                          "jspx", "jsf", "do", "action", "cgi", "pl", "cfm"})) {
    return Extension::script;
  }
  if (equals_any(ending, {"html", "htm", "xhtml", "shtml", "json", "xml", "md", "rst", "txt"})) {
    return Extension::page;
  }
  if (equals_any(ending, {"css", "js", "mjs", "map", "svg", "ico", "cur", "woff", "woff2", "ttf",
                          "otf", "eot", "wasm"})) {
    return Extension::resource;
  }
  if (equals_any(ending, {"png", "jpg", "jpeg", "gif",  "webp", "avif", "bmp",  "tif",  "tiff",
                          "pdf", "doc", "docx", "xls",  "xlsx", "ppt",  "pptx", "odt",  "ods",
                          "odp", "csv", "epub", "zip",  "gz",   "tgz",  "bz2",  "xz",   "7z",
                          "rar", "tar", "iso",  "dmg",  "exe",  "deb",  "rpm",  "jar",  "mp3",
                          "m4a", "ogg", "wav",  "flac", "mp4",  "webm", "mov",  "m3u8", "vtt",
                          "ics", "rss", "atom", "py",   "rb",   "java", "c",    "cpp",  "h"})) {
    return Extension::file;
  }
  return Extension::none;
}

bool is_number(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_ascii_digit);
}

std::vector<Segment> split_path(std::string_view path) {
  std::vector<Segment> segments;
  while (!path.empty()) {
    std::string_view name = take_until(path, '/');
    name = name.substr(0, name.find(';'));
    if (name.empty()) continue;
    const Extension extension = extension_of(name);
    if (extension != Extension::none) name = name.substr(0, name.rfind('.'));
    segments.push_back({std::string(name), extension});
  }
  return segments;
}

Route::Route(const Url& url) : host(url.host()), path(split_path(percent_decode(url.path()))) {
  for (std::string_view rest = url.query(); !rest.empty();) {
    for (std::string_view group = take_until(rest, '&'); !group.empty();) {
      std::string_view value = take_until(group, ';');
      QueryParameter& parameter = query.emplace_back();
      parameter.name = decode_form_text(take_until(value, '='));
      parameter.value = decode_form_text(value);
      parameter.words = split_words(parameter.name);
    }
  }
}

}  // namespace crawler::inline rules
