#include "frontend/lazy/references.h"

#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;
using Form = Reference::Form;

class Neighbours {
 public:
  Neighbours(llvm::ArrayRef<Token> tokens, size_t index) : tokens_(tokens), index_(index) {}

  template <class... Kinds>
  bool is(ptrdiff_t offset, Kinds... kinds) const {
    return index_ + offset < tokens_.size() && (tokens_[index_ + offset].is(kinds) || ...);
  }

  // What the language looks up for typeid, <=> and structured bindings.
  llvm::ArrayRef<const char*> implied_names() const {
    static constexpr const char* kTypeid[] = {"type_info"};
    static constexpr const char* kOrderings[] = {"strong_ordering", "weak_ordering", "partial_ordering",
                                                 "equal",           "equivalent",    "less",
                                                 "greater",         "unordered"};
    static constexpr const char* kTupleLike[] = {"tuple_size", "tuple_element", "get", "type", "value"};
    if (is(0, tok::kw_typeid)) return kTypeid;
    if (is(0, tok::spaceship)) return kOrderings;
    const bool binds = is(0, tok::l_square) && is(-1, tok::kw_auto, tok::amp, tok::ampamp);
    return binds ? kTupleLike : llvm::ArrayRef<const char*>();
  }

  bool begins_range_for() const {
    if (!is(0, tok::kw_for)) return false;
    const auto* end = llvm::find_if(tokens_.drop_front(index_ + 1), [](const Token& token) {
      return token.isOneOf(tok::colon, tok::kw_for, tok::l_brace);
    });
    return end != tokens_.end() && end->is(tok::colon);
  }

  // How far back the token before the name is, past `template` or `~`.
  ptrdiff_t before() const { return is(-1, tok::kw_template, tok::tilde) ? -2 : -1; }

  Form form() const {
    const ptrdiff_t at = before();
    if (is(at, tok::coloncolon)) return is(at - 1, tok::identifier) ? Form::qualified : Form::global;
    if (is(1, tok::coloncolon)) return Form::plain;
    if (is(at, tok::arrow) && is(at - 1, tok::kw_this)) return Form::own_member;
    if (is(at, tok::period) || (is(at, tok::arrow) && is(at - 1, tok::identifier))) return Form::member;
    if (is(at, tok::arrow)) return Form::member_or_type;
    if (is(-1, tok::identifier, tok::kw_void, tok::kw_bool, tok::kw_int, tok::kw_float, tok::kw_double,
           tok::kw_auto))
      return Form::declared;
    return is(1, tok::l_paren) ? Form::call : Form::plain;
  }

  Calls calls() const {
    constexpr size_t kLongestCall = 256;
    if (!is(1, tok::l_paren)) return kAnyCall;
    if (is(2, tok::r_paren)) return calls_with(0, 0);
    size_t commas = 0;
    std::optional<size_t> sure_commas;  // those after a `<` may part a template's arguments
    Calls lists = 0;
    int depth = 0;
    for (const Token& token : tokens_.drop_front(index_ + 2).take_front(kLongestCall)) {
      if (depth == 0) {
        if (token.is(tok::ellipsis)) break;
        if (token.is(tok::r_paren)) return calls_with(sure_commas.value_or(commas) + 1, commas + 1) | lists;
        if (token.is(tok::less) && !sure_commas) sure_commas = commas;
        if (token.is(tok::l_brace)) lists = kWithBracedList;
        commas += token.is(tok::comma) ? 1 : 0;
      }
      depth += nesting_change(token);
    }
    return kAnyCall;
  }

  bool opens() const {
    const ptrdiff_t at = is(-1, tok::coloncolon) ? -2 : -1;
    return is(at, tok::kw_namespace) || (is(at, tok::equal) && is(at - 2, tok::kw_namespace));
  }

 private:
  llvm::ArrayRef<Token> tokens_;
  size_t index_;
};

}  // namespace

void for_each_reference(llvm::ArrayRef<Token> tokens, clang::Preprocessor& preprocessor,
                        llvm::function_ref<void(const Reference&)> use) {
  Reference last;
  for (const auto& [index, token] : llvm::enumerate(tokens)) {
    const Neighbours around(tokens, index);
    const Name name = token.isAnnotation() ? nullptr : token.getIdentifierInfo();
    // libstdc++ names some of its classes like Clang's type traits.
    if (token.is(tok::identifier) || (name && name->getName().starts_with("__is_"))) {
      const Form form = around.form();
      last = form == Form::qualified
                 ? Reference{name, form, last.root, last.name, last.from_global}
                 : Reference{name, form, name, nullptr, form == Form::global, around.opens()};
      last.calls = around.calls();
      use(last);
    } else if (token.isLiteral()) {
      if (const Name suffix = literal_operator(token, preprocessor)) use({suffix, Form::implied});
    } else if (around.begins_range_for()) {
      for (const char* limit : {"begin", "end"})
        use({.name = preprocessor.getIdentifierInfo(limit), .form = Form::call, .calls = calls_with(1, 1)});
    } else {
      for (const char* implied : around.implied_names())
        use({preprocessor.getIdentifierInfo(implied), Form::implied});
    }
  }
}

Name suffix_name(llvm::StringRef suffix, clang::Preprocessor& preprocessor) {
  return preprocessor.getIdentifierInfo(("\"\"" + suffix).str());
}

Name literal_operator(const Token& token, clang::Preprocessor& preprocessor) {
  if (!token.isLiteral() || !token.getLiteralData() ||
      !(token.is(tok::numeric_constant) || token.hasUDSuffix()))
    return nullptr;
  const llvm::StringRef text(token.getLiteralData(), token.getLength());
  const size_t own_suffix = token.is(tok::numeric_constant) ? text.find('_') : llvm::StringRef::npos;
  const llvm::StringRef suffix =
      text.substr(std::min(own_suffix, text.find_last_of(token.hasUDSuffix() ? "\"'" : "0123456789.") + 1));
  return suffix.empty() || suffix == "f" ? nullptr : suffix_name(suffix, preprocessor);
}

}  // namespace kernfit::frontend
