#include "crawler/web/html/charset.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "crawler/web/ascii.h"

namespace crawler::inline web {
namespace {

// Names and labels are those of the Encoding Standard (WHATWG, https://encoding.spec.whatwg.org/).
constexpr auto charsets = std::to_array<Charset>({
    {"UTF-8", "unicode-1-1-utf-8 unicode11utf8 unicode20utf8 utf8 x-unicode20utf8"},
    {"IBM866", "866 cp866 csibm866", "IBM866"},
    {"ISO-8859-2", "csisolatin2 iso-ir-101 iso8859-2 iso88592 iso_8859-2 iso_8859-2:1987 l2 latin2",
     "ISO-8859-2"},
    {"ISO-8859-3", "csisolatin3 iso-ir-109 iso8859-3 iso88593 iso_8859-3 iso_8859-3:1988 l3 latin3",
     "ISO-8859-3"},
    {"ISO-8859-4", "csisolatin4 iso-ir-110 iso8859-4 iso88594 iso_8859-4 iso_8859-4:1988 l4 latin4",
     "ISO-8859-4"},
    {"ISO-8859-5",
     "csisolatincyrillic cyrillic iso-ir-144 iso8859-5 iso88595 iso_8859-5 iso_8859-5:1988",
     "ISO-8859-5"},
    {"ISO-8859-6",
     "arabic asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6-e iso-8859-6-i "
     "iso-ir-127 iso8859-6 iso88596 iso_8859-6 iso_8859-6:1987",
     "ISO-8859-6"},
    {"ISO-8859-7",
     "csisolatingreek ecma-118 elot_928 greek greek8 iso-ir-126 iso8859-7 iso88597 iso_8859-7 "
     "iso_8859-7:1987 sun_eu_greek",
     "ISO-8859-7"},
    {"ISO-8859-8",
     "csiso88598e csisolatinhebrew hebrew iso-8859-8-e iso-ir-138 iso8859-8 iso88598 iso_8859-8 "
     "iso_8859-8:1988 visual",
     "ISO-8859-8"},
    {"ISO-8859-8-I", "csiso88598i logical", "ISO-8859-8"},
    {"ISO-8859-10", "csisolatin6 iso-ir-157 iso8859-10 iso885910 l6 latin6", "ISO-8859-10"},
    {"ISO-8859-13", "iso8859-13 iso885913", "ISO-8859-13"},
    {"ISO-8859-14", "iso8859-14 iso885914", "ISO-8859-14"},
    {"ISO-8859-15", "csisolatin9 iso8859-15 iso885915 iso_8859-15 l9", "ISO-8859-15"},
    {"ISO-8859-16", ""},
    {"KOI8-R", "cskoi8r koi koi8 koi8_r", "KOI8-R"},
    {"KOI8-U", "koi8-ru", "KOI8-U"},
    {"macintosh", "csmacintosh mac x-mac-roman", "macintosh"},
    {"windows-874", "dos-874 iso-8859-11 iso8859-11 iso885911 tis-620", "windows-874-2000"},
    {"windows-1250", "cp1250 x-cp1250", "windows-1250"},
    {"windows-1251", "cp1251 x-cp1251", "windows-1251"},
    {"windows-1252",
     "ansi_x3.4-1968 ascii cp1252 cp819 csisolatin1 ibm819 iso-8859-1 iso-ir-100 iso8859-1 "
     "iso88591 iso_8859-1 iso_8859-1:1987 l1 latin1 us-ascii x-cp1252",
     "windows-1252"},
    {"windows-1253", "cp1253 x-cp1253", "windows-1253"},
    {"windows-1254",
     "cp1254 csisolatin5 iso-8859-9 iso-ir-148 iso8859-9 iso88599 iso_8859-9 iso_8859-9:1989 l5 "
     "latin5 x-cp1254",
     "windows-1254"},
    {"windows-1255", "cp1255 x-cp1255", "windows-1255"},
    {"windows-1256", "cp1256 x-cp1256", "windows-1256"},
    {"windows-1257", "cp1257 x-cp1257", "windows-1257"},
    {"windows-1258", "cp1258 x-cp1258", "windows-1258"},
    {"x-mac-cyrillic", "x-mac-ukrainian", "x-mac-cyrillic"},
    {"GBK", "chinese csgb2312 csiso58gb231280 gb2312 gb_2312 gb_2312-80 iso-ir-58 x-gbk", "gb18030",
     "windows-936-2000"},
    {"gb18030", "", "gb18030"},
    {"Big5", "big5-hkscs cn-big5 csbig5 x-x-big5", "Big5-HKSCS", "windows-950-2000"},
    {"EUC-JP", "cseucpkdfmtjapanese x-euc-jp", "EUC-JP"},
    {"ISO-2022-JP", "csiso2022jp", "ISO-2022-JP", "ISO-2022-JP", false},
    {"Shift_JIS", "csshiftjis ms932 ms_kanji shift-jis sjis windows-31j x-sjis", "windows-31j"},
    {"EUC-KR",
     "cseuckr csksc56011987 iso-ir-149 korean ks_c_5601-1987 ks_c_5601-1989 ksc5601 ksc_5601 "
     "windows-949",
     "windows-949-2000"},
    {"replacement", "csiso2022kr hz-gb-2312 iso-2022-cn iso-2022-cn-ext iso-2022-kr"},
    {"UTF-16BE", "unicodefffe", "UTF-16BE", nullptr, false},
    {"UTF-16LE", "csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff utf-16", "UTF-16LE", nullptr,
     false},
    {"x-user-defined", ""},
});

constexpr const Charset& charset_named(std::string_view name) {
  return *std::ranges::find_if(charsets,
                               [name](const Charset& charset) { return charset.name == name; });
}

auto charsets_by_label() {
  std::unordered_map<std::string, const Charset*> map;
  for (const Charset& charset : charsets) {
    map[ascii_lower(charset.name)] = &charset;
    for (std::string_view labels = charset.labels; !labels.empty();) {
      map[ascii_lower(take_until(labels, ' '))] = &charset;
    }
  }
  return map;
}

}  // namespace

const Charset* find_charset(std::string_view label) {
  static const auto by_label = charsets_by_label();
  const auto found = by_label.find(ascii_lower(trim(label)));
  return found != by_label.end() ? found->second : nullptr;
}

const Charset& utf8_charset() {
  static constexpr const Charset& charset = charset_named("UTF-8");
  return charset;
}

const Charset& default_charset() {
  static constexpr const Charset& charset = charset_named("windows-1252");
  return charset;
}

}  // namespace crawler::inline web
