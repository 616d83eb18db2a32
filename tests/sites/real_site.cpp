#include "tests/sites/real_site.h"

#include <fmt/core.h>

#include <stdexcept>

namespace sites {
namespace {

using namespace tests;

std::string output_of(const Arguments& words) {
  Outcome outcome = run({.words = words});
  if (outcome.status != 0)
    throw std::runtime_error(
        fmt::format("{} {} failed: {}{}", words[0], words[1], outcome.out, outcome.err));
  return std::move(outcome.out);
}

}  // namespace

RealSite::RealSite(const std::string& kind, tests::Environment environment) {
  environment["SITE_PORT"] = std::to_string(port_.number);
  server_ = std::make_unique<Process>(
      Command{.words = {SITE_PROGRAM, "serve", kind, folder_.path()}, .environment = environment});
  const auto is_served = [&] {
    return server_->messages().find("site: serving") != std::string::npos;
  };
  eventually([&] { return is_served() || !server_->running(); }, Seconds(180));
  if (!is_served()) throw std::runtime_error(kind + " did not start: " + server_->messages());
}

std::string RealSite::url(std::string_view target) const {
  return fmt::format("http://127.0.0.1:{}{}", port_.number, target);
}

std::string RealSite::page_for_administrator(const std::string& url) const {
  return output_of(
      {require_program("curl"), "--silent", "--noproxy", "*", "--cookie", cookies(), url});
}

std::string RealSite::log_in() const {
  const std::string file = folder_ / "new-cookies.txt";
  control({"log-in", file});
  return file;
}

std::string RealSite::control(Arguments words) const {
  words.insert(words.begin() + 1, folder_.path());
  return output_of(Arguments{SITE_PROGRAM} + words);
}

}  // namespace sites
