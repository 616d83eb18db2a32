// What `cmake --install` leaves, used from outside the build.
#include "tests/e2e/job.h"

namespace e2e {
namespace {

class Installed : public Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(run({{CMAKE_PROGRAM, "--install", BUILD_FOLDER, "--prefix", prefix.path()}}),
                Exits(0));
  }

  ScratchFolder prefix;
};

TEST_F(Installed, CrawlsAndHasItsManual) {
  const Web web({.pages = 10});
  const std::string program = prefix / "bin/bloomcrawl";
  ASSERT_THAT(
      run({{program, "crawl", web.url(), "--delay", "0", "--out", "job"}, {}, prefix.path()}),
      Exits(0));
  EXPECT_THAT(run({{program, "export", prefix / "job", "--format", "text"}}),
              Says("Wrote 10 pages"));
  EXPECT_THAT(read_file(prefix / "share/man/man1/bloomcrawl.1"),
              AllOf(HasSubstr(".SS filter serve"), HasSubstr("max\\-pages\\-per\\-host")));
  EXPECT_TRUE(std::filesystem::exists(prefix / "share/doc/bloomcrawl/configs/site.toml"));

  const auto completed = [&](const Arguments& words) {
    return run({Arguments{
                    "/bin/bash", "-c",
                    R"(. "$0"; COMP_WORDS=(bloomcrawl "$@") COMP_CWORD=$#; _bloomcrawl _ "${!#}"; echo "${COMPREPLY[*]}")",
                    prefix / "share/bash-completion/completions/bloomcrawl"} +
                words})
        .out;
  };
  EXPECT_EQ(completed({"ex"}), "export extract\n");
  EXPECT_EQ(completed({"cluster", "d"}), "drop\n");
  EXPECT_EQ(completed({"crawl", "a.test", "--per"}), "--per-host\n");
  EXPECT_EQ(completed({"crawl", "--scope", "d"}), "domain\n");
}

#if !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)  // The example would need their flags.
TEST_F(Installed, TheExampleBuildsAgainstTheLibrary) {
  const ScratchFolder build;
  ASSERT_THAT(
      run({{CMAKE_PROGRAM, "-G", "Ninja", "-S", prefix / "share/doc/bloomcrawl/docs/example", "-B",
            build.path(), "-DCMAKE_PREFIX_PATH=" + prefix.path().string()}}),
      Exits(0));
  ASSERT_THAT(run({{CMAKE_PROGRAM, "--build", build.path()}}), Exits(0));
  EXPECT_EQ(run({.words = {build / "example"}, .input = "a\nb\na\n"}).out,
            "2 exactly, and 2 by the filter\n");
}
#endif

}  // namespace
}  // namespace e2e
