#include "crawler/web/challenge.h"

#include "crawler/web/ascii.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler::inline web {

bool is_challenge_header(std::string_view name, std::string_view value) {
  return equals_any(ascii_lower(name),
                    {"cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action", "sg-captcha"}) &&
         equals_any(ascii_lower(value), {"challenge", "captcha"});
}

bool is_challenge_title(std::string_view title) {
  return title.size() < 100 &&
         contains_any(
             ascii_lower(title),
             {"just a moment", "one moment", "attention required", "checking your browser",
              "not a bot", "not a robot", "are you a robot", "are you human", "you are human",
              "human verification", "bot verification", "security check", "ddos-guard",
              "robot challenge", "client challenge", "pardon our interruption",
              "access to this page has been denied", "you are being redirected"});
}

bool has_challenge_marker(std::string_view html) {
  const std::string text = ascii_lower(html);
  // These stand in challenges alone, and not in the scripts that firewalls add to every page.
  return contains_any(text, {"_cf_chl_opt", "cf-browser-verification", "id=\"anubis_challenge\"",
                             ".captcha-delivery.com", "id=\"px-captcha\"", "incapsula incident id",
                             "/.well-known/sgcaptcha/", "/ddos-guard/js-challenge",
                             "sucuri_cloudproxy_js", "window.gokuprops"});
}

bool reads_as_challenge(std::string_view title, std::string_view text) {
  constexpr size_t most_bytes = 500;
  return is_challenge_title(title) && text.size() <= most_bytes &&
         contains_any(ascii_lower(text), {"captcha", "enable javascript", "your browser",
                                          "are human", "are a human", "not a robot", "not a bot"});
}

}  // namespace crawler::inline web
