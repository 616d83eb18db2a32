// Which TLS servers open, which do not, and what the user is told to do about those.
#include "tests/support/certificates.h"

#include <fmt/core.h>
#include <unistd.h>

#include "tests/e2e/isolation.h"
#include "tests/e2e/job.h"
#include "tests/support/nginx.h"

namespace e2e {
namespace {

// A root that crawls trust, an intermediate under it, and their web server, ca.test.
class Certificates : public Test {
 protected:
  void SetUp() override {
    if (!Nginx::installed()) GTEST_SKIP() << "install nginx and openssl";
    root = maker.make({.name = "Root", .is_authority = true});
    middle = maker.make({.name = "Middle", .is_authority = true, .issuer = &root});
  }

  std::string at_ca(std::string_view target) const { return ca.url_at("ca.test", target); }
  Certificate leaf_of(const Certificate& issuer, const Strings& issuer_urls = {}) {
    return maker.make({.name = "a.test", .issuer = &issuer, .issuer_urls = issuer_urls});
  }

  // Serves a page as a.test, and returns its URL.
  std::string serve(const Certificate& leaf, const std::string& rest_of_chain = "",
                    const std::string& directives = "") {
    return servers
        .emplace_back(std::make_unique<Nginx>(
            NginxOptions{.root = empty.path(),
                         .tls_name = "a.test",
                         .directives = "location = / { return 200 'a page'; }" + directives,
                         .tls_chain = leaf.pem() + rest_of_chain,
                         .tls_key = read_file(leaf.key)}))
        ->tls_url("/");
  }

  // In a new job.
  Outcome crawl(const Arguments& arguments, const std::string& allowed = "127.0.0.1") {
    job = std::make_unique<Job>();
    for (const char* name : {"a.test", "b.test", "ca.test"}) job->dns.add(name);
    job->dns.add("inside.test", "127.0.0.9");
    return job->crawl(arguments + Arguments{"--cacert", root.file, "--allow-net", allowed});
  }

  CertificateMaker maker;
  Certificate root;
  Certificate middle;
  Site ca;
  ScratchFolder empty;
  std::vector<std::unique_ptr<Nginx>> servers;
  std::unique_ptr<Job> job;
};

TEST_F(Certificates, AMissingIssuerIsFetchedInAnyOfItsFormats) {
  const std::string url = serve(leaf_of(middle, {at_ca("/middle")}));
  for (const std::string& bytes : {middle.der(), middle.pem(), middle.pkcs7()}) {
    ca.on("/middle", respond(200, bytes));
    EXPECT_THAT(crawl({url}), Exits(0));
    EXPECT_THAT(job->stored_urls(), ElementsAre(url));
  }
}

TEST_F(Certificates, AnIssuerIsFetchedOnceAndWithoutSecrets) {
  ca.on("/middle", respond(200, middle.der()));
  const Certificate leaf = leaf_of(middle, {at_ca("/middle")});
  ASSERT_THAT(
      crawl({serve(leaf), serve(leaf), serve(leaf), "--threads", "1", "--header", "X-Key: hush"}),
      Exits(0));
  EXPECT_EQ(job->status().fetched, 3);
  EXPECT_THAT(ca.journal().requests(), ElementsAre(Field(&Request::head, Not(HasSubstr("hush")))));
}

TEST_F(Certificates, IssuersAreFollowedUpAChainPastDeadUrlsAndRedirects) {
  const Certificate lower =
      maker.make({.name = "Lower",
                  .is_authority = true,
                  .issuer = &middle,
                  .issuer_urls = {"ldap://ca.test/x", at_ca("/gone"), at_ca("/moved")}});
  ca.on("/lower", respond(200, lower.der()));
  ca.on("/moved", redirect("/middle"));
  ca.on("/middle", respond(200, middle.der()));
  EXPECT_THAT(crawl({serve(leaf_of(lower, {at_ca("/lower")}))}), Exits(0));
}

TEST_F(Certificates, AnIssuerThatHasExpiredIsReplacedByItsRenewal) {
  const Certificate expired = maker.make(
      {.name = "Middle", .is_authority = true, .issuer = &root, .days = -1, .key_of = &middle});
  ca.on("/middle", respond(200, middle.der()));
  EXPECT_THAT(crawl({serve(leaf_of(middle, {at_ca("/middle")}), expired.pem())}), Exits(0));
}

TEST_F(Certificates, AnIssuersServerThatFailsOnceLosesNoHost) {
  ca.in_turn("/middle", {respond(503), respond(200, middle.der())});
  EXPECT_THAT(crawl({serve(leaf_of(middle, {at_ca("/middle")}))}), Exits(0));
}

TEST_F(Certificates, AFetchedIssuerIsNeverATrustAnchor) {
  const Certificate rogue = maker.make({.name = "Root", .is_authority = true});
  const Certificate under_rogue =
      maker.make({.name = "Middle", .is_authority = true, .issuer = &rogue});
  const Certificate no_authority = maker.make({.name = "b.test", .issuer = &root});
  for (const Certificate& issuer : {rogue, under_rogue, no_authority}) {
    ca.on("/issuer", respond(200, issuer.der()));
    EXPECT_THAT(crawl({serve(leaf_of(issuer, {at_ca("/issuer")}))}),
                AllOf(Exits(1), Says("certificate")));
    EXPECT_THAT(servers.back()->take_log(), IsEmpty());
  }
  EXPECT_THAT(ca.journal().requests(), SizeIs(3));
}

TEST_F(Certificates, AFetchedIssuerDoesNotExcuseAnotherName) {
  ca.on("/middle", respond(200, middle.der()));
  const std::string url =
      serve(maker.make({.name = "b.test", .issuer = &middle, .issuer_urls = {at_ca("/middle")}}));
  EXPECT_THAT(crawl({url}), AllOf(Exits(1), Says("--insecure a.test")));
}

TEST_F(Certificates, AnIssuersUrlPassesTheGuardAndTheBlocklistAtEveryHop) {
  const Site inside("127.0.0.9");
  ca.on("/middle", redirect(inside.url_at("inside.test", "/middle")));
  const std::string url = serve(leaf_of(middle, {at_ca("/middle")}));
  EXPECT_THAT(crawl({url}, "127.0.0.2"), AllOf(Exits(1), Says("--allow-net 127.0.0.1")));
  write_file(empty / "blocked.txt", "ca.test\n");
  EXPECT_THAT(crawl({url, "--blocklist", empty / "blocked.txt"}),
              AllOf(Exits(1), Says("blocklist has")));
  EXPECT_EQ(ca.journal().size(), 0);
  EXPECT_THAT(crawl({url}), AllOf(Exits(1), Says("--allow-net 127.0.0.9")));
  EXPECT_EQ(inside.journal().size(), 0);
}

TEST_F(Certificates, AnIssuerIsFetchedThroughTheProxy) {
  const std::string url = serve(leaf_of(middle, {at_ca("/middle")}));
  const Server proxy([&, der = middle.der()](const Request& request) {
    if (request.head.starts_with("GET " + at_ca("/middle"))) return respond(200, der);
    Reply tunnel = raw(head(200, {}), Ending::relay);
    tunnel.relay_port = servers.back()->tls_port();
    return tunnel;
  });
  EXPECT_THAT(crawl({url, "--proxy", proxy.url("")}), Exits(0));
  EXPECT_EQ(ca.journal().size(), 0);
}

TEST_F(Certificates, TheSearchForIssuersIsBounded) {
  ca.on("/huge", download(100));
  ca.on("/loop", redirect("/loop"));
  ca.on("/page", html("no certificate"));
  EXPECT_THAT(crawl({serve(leaf_of(middle, {at_ca("/huge")}))}), Says("over 64 KiB"));
  EXPECT_THAT(crawl({serve(leaf_of(middle, {at_ca("/loop")}))}), Says("redirects too often"));
  EXPECT_THAT(crawl({serve(leaf_of(middle, {at_ca("/page")}))}), Says("not a certificate"));
  const size_t before = ca.journal().size();
  EXPECT_THAT(crawl({serve(leaf_of(middle, numbered(at_ca("/"), 20)))}), Exits(1));
  EXPECT_EQ(ca.journal().size() - before, 5);
}

TEST_F(Certificates, AnErrorNamesOnlyTheRemediesThatCanHelp) {
  const auto only_insecure = AllOf(Exits(1), Says("--insecure a.test:"), Not(Says("--cacert")));
  EXPECT_THAT(crawl({serve(maker.make({.name = "a.test", .issuer = &root, .days = -1}))}),
              AllOf(only_insecure, Says("expired")));
  EXPECT_THAT(crawl({serve(maker.make({.name = "a.test", .days = -1}))}), only_insecure);
  EXPECT_THAT(crawl({serve(maker.make({.name = "b.test", .issuer = &root}))}), only_insecure);
  EXPECT_THAT(crawl({serve(maker.make({.name = "b.test"}))}), only_insecure);
  EXPECT_THAT(crawl({serve(maker.make({.name = "a.test"}))}),
              AllOf(Exits(1), Says("--insecure a.test:"), Says("--cacert")));
}

TEST_F(Certificates, InsecureHoldsForItsHostAlone) {
  const Certificate expired = maker.make({.name = "c.test", .days = -1});
  const std::string first = serve(expired);
  const std::string second = serve(expired);
  const std::string port = std::to_string(servers[0]->tls_port());
  const Arguments seeds = {first,           second, "https://b.test:" + port, "--threads", "1",
                           "--connections", "1"};
  crawl(seeds + Arguments{"--insecure", "a.test"});
  EXPECT_THAT(job->stored_urls(), UnorderedElementsAre(first, second));
  crawl(seeds + Arguments{"--insecure", "a.test:" + port});
  EXPECT_THAT(job->stored_urls(), ElementsAre(first));
}

TEST_F(Certificates, AServerWithoutSecureRenegotiationOpens) {
  const auto program = find_program("gnutls-serv");
  if (!program) GTEST_SKIP() << "install gnutls-bin";
  if (!is_isolated()) return;  // It listens on every address.
  const Certificate leaf = leaf_of(root);
  const ReservedPort port;
  const Process server(
      {{*program, "--http", "--disable-client-cert", "--port", std::to_string(port.number),
        "--x509certfile", leaf.file, "--x509keyfile", leaf.key, "--priority",
        "NORMAL:-VERS-TLS1.3:%DISABLE_SAFE_RENEGOTIATION"}});
  ASSERT_TRUE(eventually([&] { return ::close(port.connect()) == 0; }));
  EXPECT_THAT(crawl({fmt::format("https://a.test:{}/", port.number), "--retries", "0"}), Exits(0));
}

TEST_F(Certificates, AnRsaKeyOf1024BitsOpensButASha1SignatureDoesNot) {
  const std::string lax = "ssl_ciphers DEFAULT:@SECLEVEL=0;";
  EXPECT_THAT(
      crawl({serve(maker.make({.name = "a.test", .issuer = &root, .rsa_bits = 1024}), "", lax)}),
      Exits(0));
  EXPECT_THAT(
      crawl({serve(maker.make({.name = "a.test", .issuer = &root, .digest = "sha1"}), "", lax)}),
      AllOf(Exits(1), Says("too weak")));
}

TEST_F(Certificates, AHandshakeThatFailsTellsMoreThanAnAddressThatRefuses) {
  const std::string url = serve(leaf_of(root), "", "ssl_reject_handshake on;");
  for (const char* addresses : {"a.test:*:127.0.0.1,::1", "a.test:*:127.0.0.2,127.0.0.1,::1"}) {
    EXPECT_THAT(crawl({url, "--resolve", addresses, "--retries", "0"}),
                AllOf(Exits(1), Says("unrecognized name")));
  }
}

TEST_F(Certificates, NoRefererGoesFromHttpsToHttp) {
  const std::string url =
      serve(leaf_of(root), "",
            "location = /page { default_type text/html; return 200 '<img src=" + at_ca("/a.png") +
                ">'; }");
  ASSERT_THAT(crawl({url + "page", "--assets"}), Exits(0));
  EXPECT_EQ(ca.journal().requests_for("/a.png").at(0).header("Referer"), "");
}

}  // namespace
}  // namespace e2e
