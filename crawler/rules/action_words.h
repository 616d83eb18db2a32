// The words in which web software names its actions, and how to read a name that is made of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crawler::inline rules {

// Splits UTF-8 at whatever is not a letter, and at the capitals of camel case. The words are in
// lower case, and Latin letters lose their accents: "LöschenDatei_2" gives "loschen" and "datei".
std::vector<std::string> split_words(std::string_view text);

// How surely a verb names an action, in rising order.
enum class VerbClass : std::uint8_t {
  weak,    // as often a noun or a way of reading: archive, start, watch
  medium,  // an action if it has something to act on: close, install, vote
  strong,  // an action even on its own: approve, delete, unsubscribe
  logout,
};

// A short name that holds a verb, such as "deleteUser", "mark-all-read" or "Log out".
struct VerbPhrase {
  std::string_view verb;  // the strongest one; of static storage
  VerbClass verb_class = VerbClass::weak;
  bool verb_is_first = false;
  bool verb_is_last = false;
  bool has_object = false;        // a word for which is_object() holds
  std::size_t unknown_words = 0;  // those that are neither verbs, objects nor small words like "to"
};

// Reads words that are run together, too, as in "addtocart". Gives nothing for a text without a
// verb, for a sentence, and for a name that asks to see something, as "showTrash" does.
std::optional<VerbPhrase> read_command(std::string_view text);

// A verb that was found in a URL.
struct FoundVerb {
  VerbClass verb_class;
  std::string quote;  // the part of the URL that holds it, or only the verb if that is not quotable
};

FoundVerb found_in(std::string_view text, const VerbPhrase& command);
// Of two that are equally strong, the one that is kept already stays.
void keep_stronger(std::optional<FoundVerb>& kept, const std::optional<FoundVerb>& other);
// Whether a part of a URL is short and has no digit, so that a message with it gives no token away.
bool is_quotable(std::string_view text);

// These take one word from split_words().
// Whether it names something that web software acts on, such as "comment" or "users".
bool is_object(std::string_view word);
// Whether it asks to see something, as "view" and "showthread" do.
bool is_reading_word(std::string_view word);

}  // namespace crawler::inline rules
