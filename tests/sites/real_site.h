// A new DokuWiki, MediaWiki or WordPress site, served on loopback for as long as the object lives.
// setup/content.php says what it holds.
#pragma once

#include <memory>
#include <string>

#include "tests/support/files.h"
#include "tests/support/port.h"
#include "tests/support/process.h"

namespace sites {

// Every method throws if the site fails it.
class RealSite {
 public:
  // `kind` and the environment are those of the script `site`, which refuses to serve unless the
  // process has entered a network of its own.
  explicit RealSite(const std::string& kind, tests::Environment environment = {});

  std::string url(std::string_view target = "/") const;
  // The file of the administrator's first session.
  std::string cookies() const { return folder_ / "cookies.txt"; }
  // The body that a browser with those cookies gets.
  std::string page_for_administrator(const std::string& url) const;

  // A line for each row and file of the content and settings.
  std::string dump() const { return control({"dump"}); }
  void edit(const std::string& word, const std::string& by) const { control({"edit", word, by}); }
  void end_session() const { control({"end-session"}); }
  // Returns the file of a new session.
  std::string log_in() const;

 private:
  std::string control(tests::Arguments words) const;

  tests::ScratchFolder folder_;
  tests::ReservedPort port_;
  std::unique_ptr<tests::Process> server_;
};

}  // namespace sites
