#include "crawler/web/sitemap_json.h"

#include <array>
#include <nlohmann/json.hpp>
#include <string>

#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline web {
namespace {

// Reports the strings of a document without building it. Each comes with the keys that lead to it,
// such as "/items/url"; arrays add nothing to that path.
class StringVisitor : public nlohmann::json_sax<nlohmann::json> {
 public:
  // Returns false to stop the parser.
  using Visit = std::function<bool(std::string_view path, std::string_view text)>;

  explicit StringVisitor(Visit visit) : visit_(std::move(visit)) {}

  std::string_view problem() const { return problem_; }

  bool start_object(size_t) override {
    if (++depth_ <= path_sizes_.size()) path_sizes_[depth_ - 1] = path_.size();
    return true;
  }
  bool key(std::string& name) override {
    if (depth_ > path_sizes_.size()) return true;
    path_.resize(path_sizes_[depth_ - 1]);
    path_.append("/").append(name);
    return true;
  }
  bool end_object() override {
    if (--depth_ < path_sizes_.size()) path_.resize(path_sizes_[depth_]);
    return true;
  }
  bool string(std::string& text) override {
    return depth_ > path_sizes_.size() || visit_(path_, text);
  }
  bool parse_error(size_t, const std::string&, const nlohmann::json::exception&) override {
    problem_ = "malformed JSON";
    return false;
  }

  bool start_array(size_t) override { return true; }
  bool end_array() override { return true; }
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const std::string&) override { return true; }
  bool binary(binary_t&) override { return true; }

 private:
  Visit visit_;
  std::string path_;
  // The size of the path where each open object began. A feed has no URL in a deeper one.
  std::array<size_t, 3> path_sizes_{};
  size_t depth_ = 0;
  std::string_view problem_;
};

std::string_view for_each_string(std::string_view json, StringVisitor::Visit visit) {
  StringVisitor visitor(std::move(visit));
  nlohmann::json::sax_parse(json, &visitor, nlohmann::json::input_format_t::json, /*strict=*/false);
  return visitor.problem();
}

}  // namespace

bool is_json_feed(std::string_view text) {
  bool is_feed = false;
  bool has_home_page = false;
  for_each_string(text, [&](std::string_view path, std::string_view value) {
    has_home_page |= path == "/home_page_url";
    // A writer that sorts its keys puts the version last, far from the start.
    is_feed = (has_home_page && path.starts_with("/items/")) ||
              (path == "/version" && value.contains("//jsonfeed.org/"));
    return !is_feed;
  });
  return is_feed;
}

std::string_view read_json_feed(std::string_view text, const SitemapReader::Sink& sink) {
  return for_each_string(text, [&](std::string_view path, std::string_view value) {
    const bool names_page = equals_any(
        path, {"/home_page_url", "/next_url", "/author/url", "/authors/url", "/items/url",
               "/items/external_url", "/items/author/url", "/items/authors/url"});
    if (names_page && !trim(value).empty()) sink(SitemapEntry::page, trim(value));
    return true;
  });
}

}  // namespace crawler::inline web
