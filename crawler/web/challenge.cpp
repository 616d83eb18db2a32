#include "crawler/web/challenge.h"

#include "crawler/web/ascii.h"
#include "crawler/web/contains_any.h"
#include "crawler/web/one_of.h"

namespace crawler {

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

bool is_challenge_markup(std::string_view html) {
  const std::string text = ascii_lower(html);
  // These stand in challenges alone, and not in the scripts that firewalls add to every page.
  if (contains_any(text, {"_cf_chl_opt", "cf-browser-verification", "id=\"anubis_challenge\"",
                          ".captcha-delivery.com", "id=\"px-captcha\"", "incapsula incident id",
                          "/.well-known/sgcaptcha/", "/ddos-guard/js-challenge",
                          "sucuri_cloudproxy_js", "window.gokuprops"})) {
    return true;
  }
  constexpr std::string_view opening = "<title>";
  const size_t start = text.find(opening);
  if (start == std::string::npos) return false;
  std::string_view rest = std::string_view(text).substr(start + opening.size());
  return is_challenge_title(take_until(rest, '<')) &&
         contains_any(rest, {"captcha", "challenge", "enable javascript", "checking your browser",
                             "are human"});
}

}  // namespace crawler
