#include "tests/e2e/isolation.h"

#include <fmt/core.h>

#include "tests/e2e/job.h"

namespace e2e {
namespace {

constexpr const char* marker = "BLOOMCRAWL_TEST_IS_ISOLATED";

void run_isolated(const std::string& resolv_conf, const std::string& hosts) {
  const auto unshare = find_program("unshare");
  const auto ip = find_program("ip");
  if (!unshare || !ip || run({{*unshare, "-rmn", "true"}}).status != 0) {
    GTEST_SKIP() << "this needs unshare, ip and user namespaces";
  }
  const ScratchFolder folder;
  write_file(folder / "resolv.conf", resolv_conf);
  write_file(folder / "hosts", hosts);
  const TestInfo& test = *UnitTest::GetInstance()->current_test_info();
  const std::string script = ip->string() +
                             " link set lo up && mount --bind hosts /etc/hosts && "
                             "mount --bind resolv.conf /etc/resolv.conf && exec \"$@\"";
  const Outcome outcome = run(
      {{*unshare, "-rmn", "sh", "-c", script, "sh", std::filesystem::read_symlink("/proc/self/exe"),
        fmt::format("--gtest_filter={}.{}", test.test_suite_name(), test.name())},
       {{marker, "1"}},
       folder.path()});
  EXPECT_THAT(outcome, AllOf(Exits(0), Says("PASSED  ] 1 test")));
}

}  // namespace

bool is_isolated(const std::string& resolv_conf, const std::string& hosts) {
  if (std::getenv(marker) != nullptr) return true;
  run_isolated(resolv_conf, hosts);
  return false;
}

}  // namespace e2e
