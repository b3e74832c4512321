#include "frontend/parser/directives.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "frontend/parser/nvcc_syntax.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using llvm::StringRef;
using Words = llvm::ArrayRef<StringRef>;

constexpr StringRef kSettingPrefixes[] = {"GLM_", "EIGEN_", "THRUST_", "CUB_", "CCCL_", "_CG_", "BOOST_"};

// The name in `#ifndef NAME` or `#if !defined(NAME)`; empty for any other directive.
StringRef undefined_name(Words words) {
  if (words.size() == 2 && words[0] == "ifndef") return words[1];
  if (words.take_front(3) != Words{"if", "!", "defined"}) return "";
  return words.size() == 4 ? words[3] : words.size() == 6 && words[3] == "(" ? words[4] : "";
}

class Reader {
 public:
  void add_code() {
    leading_ = false;
    outside_guard_ |= depth_ == 0;
    ++lines_;
  }

  // `operand` is the text from the second word on.
  void add_directive(Words words, StringRef operand) {
    const StringRef name = words.front();
    if (words == Words{"pragma", "once"} && leading_) {
      once_ = true;
      return;
    }
    if (lines_ == 0 && !undefined_name(words).empty()) {
      tested_ = undefined_name(words);
      ++depth_, ++lines_;
    } else if (lines_ == 1 && !tested_.empty() && words.take_front(2) == Words{"define", tested_}) {
      result_.guard = tested_;
      ++lines_;
    } else {
      const bool was_leading = leading_ && result_.guard == tested_;
      add_code();
      if (name == "include") leading_ = add_include(operand, was_leading) && was_leading;
      if (name.starts_with("if") || name.starts_with("el")) add_condition(words);
      if (name == "define" && base::starts_with_any(operand, kSettingPrefixes) && !operand.contains('(') &&
          !operand.contains('\\'))
        result_.library_settings.push_back(words[1].str() + " " +
                                           operand.drop_front(words[1].size()).trim().str());
      if (name == "define" && words.size() > 1) result_.defined += " " + words[1].str() + " ";
      if (name == "endif" && depth_ > 0) --depth_;
      if (name == "endif" || name.starts_with("el") || name.starts_with("if"))
        under_ = name == "ifdef" ? words.back() : "";
      // It would start its search from elsewhere if the file were read ahead of its #include.
      has_include_next_ |= name == "include_next";
    }
  }

  Directives finish() && {
    if (!tested_.empty() && (outside_guard_ || depth_ > 0 || result_.guard.empty())) {
      result_.conditions += " " + tested_.str() + " ";
      result_.guard.clear();
      for (Include& include : result_.includes) include.leading = false;
    }
    result_.guarded = (once_ || !result_.guard.empty()) && !has_include_next_;
    return std::move(result_);
  }

 private:
  bool add_include(StringRef operand, bool leading) {
    const bool quoted = operand.consume_front("\"");
    if (!quoted && !operand.consume_front("<")) return false;
    const StringRef name = operand.take_until([](char c) { return c == '"' || c == '>'; });
    result_.includes.push_back({name.str(), quoted, leading, under_.str()});
    return true;
  }

  void add_condition(Words words) {
    if (words.front().starts_with("if"))
      ++depth_;
    else
      outside_guard_ |= depth_ == 1;
    result_.conditions += " " + llvm::join(words.drop_front(), " ") + " ";
  }

  Directives result_;
  StringRef tested_;  // by a condition on the first line
  StringRef under_;
  size_t lines_ = 0;
  size_t depth_ = 0;
  bool leading_ = true;
  bool once_ = false;
  bool outside_guard_ = false;
  bool has_include_next_ = false;
};

}  // namespace

Directives read_directives(StringRef text) {
  const clang::LangOptions language = raw_language();
  clang::Lexer lexer({}, language, text.begin(), text.begin(), text.end());
  Reader reader;
  clang::Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof);) {
    const bool is_directive = token.is(tok::hash);
    llvm::SmallVector<StringRef> words;
    for (lexer.LexFromRawLexer(token); token.isNot(tok::eof) && !token.isAtStartOfLine();
         lexer.LexFromRawLexer(token))
      if (is_directive) words.emplace_back(lexer.getBufferLocation() - token.getLength(), token.getLength());
    if (!is_directive)
      reader.add_code();
    else if (!words.empty())
      reader.add_directive(
          words, words.size() > 1 ? StringRef(words[1].begin(), words.back().end() - words[1].begin()) : "");
  }
  return std::move(reader).finish();
}

}  // namespace kernfit::frontend
