#include "crawler/rules/action_words.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "crawler/web/ascii.h"
#include "crawler/web/one_of.h"

namespace crawler::inline rules {
namespace {

// The lists are as split_words() would give them. A verb of several words is written as one.

constexpr std::string_view logout_verbs =
    "logout logoff signout signoff logmeout endsession abmelden ausloggen deconnexion deconnecter "
    "sedeconnecter cerrarsesion desconectar salir sair terminarsessao encerrarsessao deslogar esci "
    "disconnetti uitloggen afmelden wyloguj wylogujsie odhlasit odhlasitse loggaut loggut logud "
    "kirjauduulos kijelentkezes cikis cikisyap keluar выход выйти вийти 退出 退出登录 注销 登出 "
    "ログアウト 로그아웃";

// "edit" is here since some wikis lock a page when its editor is opened.
constexpr std::string_view strong_verbs =
    "delete remove destroy erase purge wipe expunge discard undelete untrash unspam approve "
    "unapprove disapprove reject revert rollback revoke unpublish unsubscribe unsub unwatch "
    "unfollow unlike unstar unvote unflag unpin unblock unban unhide unmute unmark unarchive "
    "unassign unenrol unenroll unfriend unshare unfavorite unfavourite upvote downvote activate "
    "deactivate reactivate uninstall impersonate masquerade loginas reauth dismiss edit "
    "orderagain makeadmin addtocart addtobasket addtowishlist markread markasread markallread "
    "markallasread markunread readall setlang setlanguage setlocale settheme setskin changelang "
    "changelanguage changetheme "
    // Other languages.
    "loschen loeschen entfernen bearbeiten abbestellen freischalten aktivieren deaktivieren "
    "supprimer effacer desabonner desinscrire approuver activer desactiver eliminar borrar editar "
    "aprobar activar desactivar darsedebaja excluir apagar deletar aprovar elimina cancella "
    "rimuovi approva verwijder verwijderen bewerken usun edytuj smazat radera hapus удалить "
    "редактировать отписаться видалити 删除 刪除 编辑 削除 編集 삭제";

constexpr std::string_view medium_verbs =
    "del trash restore undo rm kill prune flush clear empty truncate cancel abort terminate "
    "accept decline deny confirm publish subscribe follow like dislike vote mute ban kick suspend "
    "lock unlock close reopen resolve hide enable disable toggle switch install reinstall upgrade "
    "downgrade add create insert save rename move merge duplicate clone assign promote demote "
    "join leave enrol enroll rsvp unlink detach disconnect unset restart reboot shutdown rebuild "
    "reindex regenerate resend retry rerun execute patrol protect unprotect moderate optout "
    "modify reset complete renew refund become hijack increase decrease reorder cleanup deploy "
    "undeploy poweroff unstick void "
    // Other languages.
    "modifier ajouter annuler valider voter abonner abonnieren hinzufugen speichern sperren "
    "agregar anadir cancelar votar suscribir guardar adicionar remover aggiungi modifica";

constexpr std::string_view weak_verbs =
    "watch archive new set mark flag spam block update change start stop pause resume run send "
    "submit copy sync import apply rate ignore finish done claim buy exit quit take steal checkin "
    "pay announce notify stick featured sortasc sortdesc star favorite favourite fav bookmark pin "
    "sticky grant drop react";

// In the singular.
constexpr std::string_view objects =
    "account address alert all article attachment avatar basket blog board booking bookmark cache "
    "card cart category comment config contact content cookie coupon currency data database db "
    "device discussion doc document draft email entry event favorite favourite feed field file "
    "folder forum friend group history id image index invitation invite issue item job key lang "
    "language link list locale log mail member membership message mode module msg newsletter node "
    "note notice notification order page password patrolled permission photo picture plugin pm "
    "poll post preference pref product profile project read record reply repo repository request "
    "review revision role row rule seen selected server service session setting site skin solved "
    "spam status style subscription table tag task theme thread ticket todo token topic trash "
    "unread upload user version widget wiki wishlist "
    // Nouns that begin with a verb.
    "blocklist changelog edithistory editlog ignorelist lockfile mergerequest watchlist "
    // Other languages.
    "beitrag benutzer datei eintrag kommentar konto seite warenkorb commentaire compte fichier "
    "panier utilisateur archivo carrito comentario cuenta usuario";

constexpr std::string_view small_words =
    "to from by as this my me it now do up down off on out permanently force quick bulk mass ajax "
    "admin action process perform wp sso saml auth au du le la al el del de";

enum class Role : std::uint8_t { verb, object, small };

struct Meaning {
  std::string_view word;
  Role role;
  VerbClass verb_class = VerbClass::weak;
  bool is_object = false;  // "trash" is both a verb and an object
};

// In bytes. No word of the lists is longer.
constexpr std::size_t max_word_bytes = 32;
// A text with more words or bytes than this is a sentence.
constexpr std::size_t max_command_words = 7;
constexpr std::size_t max_command_bytes = 96;

const Meaning* find_exactly(std::string_view word) {
  static const auto meanings = [] {
    std::unordered_map<std::string_view, Meaning> all;
    const auto add = [&](std::string_view list, Role role, VerbClass verb_class) {
      while (!list.empty()) {
        const std::string_view entry = take_until(list, ' ');
        Meaning& meaning = all.try_emplace(entry, Meaning{entry, role, verb_class}).first->second;
        meaning.is_object |= role == Role::object;
      }
    };
    add(logout_verbs, Role::verb, VerbClass::logout);
    add(strong_verbs, Role::verb, VerbClass::strong);
    add(medium_verbs, Role::verb, VerbClass::medium);
    add(weak_verbs, Role::verb, VerbClass::weak);
    add(objects, Role::object, {});
    add(small_words, Role::small, {});
    return all;
  }();
  const auto found = meanings.find(word);
  return found == meanings.end() ? nullptr : &found->second;
}

// Knows the plurals of objects too.
const Meaning* find_meaning(std::string_view word) {
  static constexpr Meaning plural{"", Role::object, {}, true};
  if (const Meaning* meaning = find_exactly(word)) return meaning;
  if (!word.ends_with('s')) return nullptr;
  word.remove_suffix(1);
  const Meaning* singular = find_exactly(word);
  if (singular == nullptr && word.ends_with("ie")) {
    singular = find_exactly(std::string(word.substr(0, word.size() - 2)) + 'y');
  }
  return singular != nullptr && singular->is_object ? &plural : nullptr;
}

bool is_verb(const Meaning* meaning, VerbClass at_least = VerbClass::weak) {
  return meaning != nullptr && meaning->role == Role::verb && meaning->verb_class >= at_least;
}

// Null stands for an unknown word.
using Meanings = std::vector<const Meaning*>;

// Appends the known words that are run together in this one, if it is wholly made of at most
// `parts` of them. It cannot end in a small word, which is more likely an ending: "edit-or".
bool split_known(std::string_view word, int parts, Meanings& out) {
  if (const Meaning* whole = find_meaning(word); whole != nullptr && whole->role != Role::small) {
    out.push_back(whole);
    return true;
  }
  for (std::size_t size = 2; parts > 1 && size + 2 <= word.size(); ++size) {
    const Meaning* const first = find_meaning(word.substr(0, size));
    if (first == nullptr) continue;
    out.push_back(first);
    if (split_known(word.substr(size), parts - 1, out)) return true;
    out.pop_back();
  }
  return false;
}

// Appends a long strong verb and an unknown word, if this is the two run together, as
// "deletewidget" is and "deleted" is not. Short verbs begin too many words: "editorial".
bool split_at_strong_verb(std::string_view word, Meanings& out) {
  constexpr std::size_t least_verb_bytes = 6;
  constexpr std::size_t least_rest_bytes = 3;
  for (std::size_t size = least_verb_bytes; size + least_rest_bytes <= word.size(); ++size) {
    const std::string_view rest = word.substr(size);
    const Meaning* verb = find_exactly(word.substr(0, size));
    const bool is_inflected =
        rest.starts_with('d') || rest.starts_with("ed") || rest.starts_with("tion") ||
        equals_any(rest, {"ing", "ion", "ions", "ers", "able", "ible", "als", "ment"});
    if (is_verb(verb, VerbClass::strong) && !is_inflected) {
      out.insert(out.end(), {verb, nullptr});
      return true;
    }
    verb = find_exactly(word.substr(word.size() - size));
    if (is_verb(verb, VerbClass::strong)) {
      out.insert(out.end(), {nullptr, verb});
      return true;
    }
  }
  return false;
}

// Appends the meaning of the words that start at `at`, and returns how many it has read.
std::size_t read_next(const std::vector<std::string>& words, std::size_t at, Meanings& out) {
  constexpr std::size_t max_phrase_words = 4;
  for (std::size_t count = std::min(max_phrase_words, words.size() - at); count > 1; --count) {
    std::string joined;
    for (std::size_t i = at; i < at + count; ++i) joined += words[i];
    if (const Meaning* phrase = find_meaning(joined); phrase != nullptr) {
      out.push_back(phrase);
      return count;
    }
  }
  const std::string_view word = words[at];
  if (const Meaning* meaning = find_meaning(word)) {
    out.push_back(meaning);
  } else if (word.size() > max_word_bytes ||
             (!split_known(word, 4, out) && !split_at_strong_verb(word, out))) {
    out.push_back(nullptr);
  }
  return 1;
}

void append_folded(UChar32 letter, std::string& out) {
  constexpr UChar32 end_of_latin = 0x250;
  letter = u_tolower(letter);
  if (letter == U'ı') letter = 'i';
  if (letter >= 0x80 && letter < end_of_latin) {
    UErrorCode error = U_ZERO_ERROR;
    const UNormalizer2* const normalizer = unorm2_getNFDInstance(&error);
    std::array<UChar, 4> parts{};
    if (unorm2_getDecomposition(normalizer, letter, parts.data(), parts.size(), &error) > 0) {
      letter = parts[0];
    }
  }
  std::array<char, U8_MAX_LENGTH> bytes{};
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, letter);
  out.append(bytes.data(), size);
}

}  // namespace

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  bool after_lower_case = false;
  for (std::size_t at = 0; at < text.size();) {
    UChar32 letter = 0;
    U8_NEXT_OR_FFFD(text, at, text.size(), letter);
    if (u_charType(letter) == U_NON_SPACING_MARK) continue;
    if (u_isalpha(letter) == 0) {
      in_word = false;
      continue;
    }
    if (!in_word || (after_lower_case && u_isupper(letter) != 0)) words.emplace_back();
    append_folded(letter, words.back());
    in_word = true;
    after_lower_case = u_islower(letter) != 0;
  }
  return words;
}

std::optional<VerbPhrase> read_command(std::string_view text) {
  if (text.size() > max_command_bytes) return std::nullopt;
  const std::vector<std::string> words = split_words(text);
  if (words.empty() || words.size() > max_command_words || is_reading_word(words[0])) {
    return std::nullopt;
  }
  Meanings meanings;
  for (std::size_t at = 0; at < words.size();) at += read_next(words, at, meanings);

  auto verb = meanings.end();
  for (auto each = meanings.begin(); each != meanings.end(); ++each) {
    if (!is_verb(*each)) continue;
    if (verb == meanings.end() || (*each)->verb_class > (*verb)->verb_class) verb = each;
  }
  if (verb == meanings.end()) return std::nullopt;
  // "New posts" is a list, though "new post" makes one.
  if ((*verb)->word == "new" && words.back().ends_with('s')) return std::nullopt;

  VerbPhrase command{.verb = (*verb)->word,
                     .verb_class = (*verb)->verb_class,
                     .verb_is_first = verb == meanings.begin(),
                     .verb_is_last = verb + 1 == meanings.end()};
  for (auto each = meanings.begin(); each != meanings.end(); ++each) {
    if (*each == nullptr) {
      ++command.unknown_words;
    } else if (each != verb && (*each)->is_object) {
      command.has_object = true;
    }
  }
  return command;
}

FoundVerb found_in(std::string_view text, const VerbPhrase& command) {
  return {command.verb_class, std::string(is_quotable(text) ? text : command.verb)};
}

void keep_stronger(std::optional<FoundVerb>& kept, const std::optional<FoundVerb>& other) {
  if (other && (!kept || other->verb_class > kept->verb_class)) kept = other;
}

bool is_quotable(std::string_view text) {
  constexpr std::size_t max_bytes = 30;
  return text.size() <= max_bytes && std::ranges::all_of(text, [](char c) {
           return is_ascii_alpha(c) || c == '-' || c == '_' || c == '.' || c == ':';
         });
}

bool is_object(std::string_view word) {
  const Meaning* const meaning = find_meaning(word);
  return meaning != nullptr && meaning->is_object;
}

bool is_reading_word(std::string_view word) {
  return word.starts_with("view") || word.starts_with("show") ||
         equals_any(word,
                    {"display", "list", "get",  "browse",  "search",  "find", "download", "how",
                     "howto",   "why",  "what", "about",   "help",    "can",  "cannot",   "is",
                     "has",     "no",   "not",  "include", "exclude", "with", "only",     "last"});
}

}  // namespace crawler::inline rules
