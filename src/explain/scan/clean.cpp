#include "explain/scan/clean.h"

#include <llvm/ADT/StringExtras.h>

namespace kernfit::explain {
namespace {

using llvm::StringRef;

constexpr size_t kLongestPrefix = 200;
constexpr size_t kLongestEscape = 256;
constexpr size_t kLongestTag = 60;

bool is_blank(char c) { return c == ' ' || c == '\t'; }

// "#11 84.20" from BuildKit, and "84.20" from its summary of a failed step.
bool skip_docker_step(StringRef& text) {
  StringRef rest = text;
  const bool numbered = rest.size() > 1 && rest[0] == '#' && llvm::isDigit(rest[1]);
  if (numbered) rest = rest.drop_front().drop_while(llvm::isDigit).ltrim(' ');
  const StringRef seconds = rest.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
  const bool timed = seconds.size() >= 5 && seconds.count('.') == 1 && seconds.back() != '.';
  if (!timed && !numbered) return false;
  text = rest.drop_front(timed ? seconds.size() : 0);
  return true;
}

// "1>" from MSBuild; "12:" from CTest; "2026-03-01T10:00:00.123Z", "2026-03-01" and "10:00:00" from CI and
// loggers.
bool skip_number_or_time(StringRef& text) {
  const StringRef word = text.take_while(
      [](char c) { return llvm::isDigit(c) || c == ':' || (c >= '+' && c <= '.') || c == 'T' || c == 'Z'; });
  const bool is_project = text.substr(word.size()).starts_with(">");
  const bool is_test = word.find(':') == word.size() - 1 && text.substr(word.size()).starts_with(" ");
  const bool is_time =
      word.size() >= 8 && ((word[2] == ':' && word[5] == ':') || (word[4] == '-' && word[7] == '-'));
  if (!is_project && !is_test && !is_time) return false;
  text = text.drop_front(word.size() + is_project);
  return true;
}

// "[ERROR]", "[rank0]:" and "(Worker pid=7)", but not a whole line or the name of an error in brackets.
bool skip_tag(StringRef& text) {
  const StringRef tag =
      text.take_front(kLongestTag).take_until([](char c) { return c == ']' || c == ')' || c == '\n'; });
  StringRef rest = text.drop_front(tag.size());
  if (!rest.consume_front("]") && !(tag.contains("pid=") && rest.consume_front(")"))) return false;
  if (tag.contains("CL_") || tag.contains("CUDA_") || tag.contains("cudaError") || tag.contains("opencl"))
    return false;
  rest.consume_front(":");
  if (rest.empty() || rest.front() == '\n' || rest.front() == '\r') return false;
  text = rest;
  return true;
}

// "web-1  | " from Docker Compose, and what cargo, npm and git put before the output of others.
bool skip_program(StringRef& text) {
  const StringRef name = text.take_while([](char c) { return llvm::isAlnum(c) || c == '-' || c == '_'; });
  if (name == "cargo") return text.consume_front("cargo:warning=");
  if (name == "npm") return text.consume_front("npm ERR! ") || text.consume_front("npm error ");
  if (name == "remote") return text.consume_front("remote: ");
  StringRef rest = text.drop_front(name.size()).drop_while(is_blank);
  if (!rest.consume_front("| ")) return false;
  text = rest;
  return true;
}

bool skip_escape(StringRef& text) {
  const size_t length = escape_length(text);
  text = text.drop_front(length);
  return length > 0;
}

// This runs for every line of a log, so the first character decides what is tried.
bool skip_prefix(StringRef& text) {
  switch (text.front()) {
    case '\x1B':
      return skip_escape(text);
    case '[':
    case '(':
      return skip_tag(text);
    case '#':
      return skip_docker_step(text) || text.consume_front("##[error]") || text.consume_front("##[warning]");
    case '>':
    case '|':
      return text.consume_front("> ") || text.consume_front("| ");
    case '\xE2':
    case '\xEF':
      return text.consume_front("\u2502") || text.consume_front("\uFEFF");
    default:
      return llvm::isDigit(text.front()) ? skip_number_or_time(text) || skip_docker_step(text)
                                         : skip_program(text);
  }
}

}  // namespace

size_t escape_length(StringRef text) {
  if (!text.starts_with("\x1B")) return 0;
  text = text.take_front(kLongestEscape);
  StringRef rest = text.drop_front();
  if (rest.consume_front("]")) {  // a title or a link, up to BEL or ESC backslash
    rest = rest.drop_until([](char c) { return c == '\a' || c == '\x1B' || c == '\n' || c == '\r'; });
  } else {
    const char last_parameter = rest.consume_front("[") ? '?' : '/';
    rest = rest.drop_while([&](char c) { return c >= ' ' && c <= last_parameter; });
    if (!rest.empty() && llvm::isPrint(rest.front())) rest = rest.drop_front();
  }
  return text.size() - rest.size();
}

size_t prefix_length(StringRef text) {
  text = text.take_front(kLongestPrefix);
  StringRef rest = text;
  do {
    rest = rest.drop_while(is_blank);
  } while (!rest.empty() && skip_prefix(rest));
  return text.size() - rest.size();
}

std::string clean_line(StringRef raw) {
  std::string line;
  line.reserve(raw.size());
  for (raw = raw.drop_front(prefix_length(raw)); !raw.empty();) {
    const char c = raw.front();
    if (llvm::isPrint(c)) {
      line += c;
      raw = raw.drop_front();
    } else if (raw.consume_front("\u2018") || raw.consume_front("\u2019")) {
      line += '\'';
    } else if (raw.consume_front("\u201C") || raw.consume_front("\u201D")) {
      line += '"';
    } else if (raw.consume_front("\u00A0") || raw.consume_front("\t")) {
      line += ' ';
    } else if (!skip_escape(raw)) {
      if (!llvm::isASCII(c)) line += c;
      raw = raw.drop_front();
    }
  }
  return StringRef(line).trim().str();
}

}  // namespace kernfit::explain
