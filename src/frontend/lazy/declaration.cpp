#include "frontend/lazy/declaration.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include "base/span.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;
using Kind = Declaration::Kind;
using TokenRange = llvm::ArrayRef<Token>;

// Deeper classes are kept whole.
constexpr int kDeepestClass = 16;

class Reader {
 public:
  Reader(TokenSource& source, ReadingContext context) : source_(source), context_(context) {}

  Declaration read() && {
    if (token().isAnnotation()) {
      take();
    } else if (token().isOneOf(tok::kw_public, tok::kw_protected, tok::kw_private)) {
      take();
      if (at(tok::colon)) take();
    } else {
      while (!ended_) read_part();
    }
    return result();
  }

 private:
  const Token& token() const { return source_.token(); }
  bool in_class() const { return context_.classes_around > 0; }
  bool at(tok::TokenKind kind) const { return token().is(kind); }
  bool at_end() const { return token().isOneOf(tok::semi, tok::r_brace, tok::eof); }
  template <class... Kinds>
  bool follows(Kinds... kinds) const {
    return !tokens_.empty() && (tokens_.back().is(kinds) || ...);
  }

  void take() {
    essential_ |= !source_.in_library();
    tokens_.push_back(token());
    source_.advance();
  }

  // Takes a pair of brackets, and returns where their content is in `tokens_`.
  base::Span take_group(bool may_skip) {
    const auto placeholder = may_skip && !at(tok::l_square) ? source_.skip_group() : std::nullopt;
    take();
    const size_t begin = tokens_.size();
    if (placeholder) tokens_.push_back(*placeholder);
    for (int depth = 1; !at(tok::eof) && (depth += nesting_change(token())) > 0;) take();
    const size_t end = tokens_.size();
    if (!at(tok::eof)) take();
    return base::Span::between(begin, end);
  }

  // The same for angle brackets. A less-than sign in them makes this run to the end of the declaration.
  base::Span take_angles() {
    take();
    const size_t begin = tokens_.size();
    for (int depth = 1; depth > 0;) {
      if (at_end()) return essential_ = true, base::Span{};
      depth += int{at(tok::less) && tokens_.back().getIdentifierInfo()} - closing_angles(token());
      take_one(/*may_skip=*/false);
    }
    return base::Span::between(begin, tokens_.size() - 1);
  }

  void take_one(bool may_skip) {
    if (nesting_change(token()) > 0)
      take_group(may_skip);
    else
      take();
  }

  // One token, group or template argument list of a type or an expression.
  void take_term() {
    if (at(tok::less) && follows(tok::identifier))
      take_angles();
    else
      take_one(/*may_skip=*/!follows(tok::kw_decltype));
  }

  void read_part() {
    const bool after_name = std::exchange(after_name_, false);
    switch (token().getKind()) {
      case tok::semi:
        end_declarator();
        take();
        ended_ = true;
        return;
      case tok::r_brace:
      case tok::eof:
        essential_ = ended_ = true;
        return;
      case tok::identifier:
        return read_name();
      case tok::kw_template:
        return read_template();
      case tok::kw_operator:
        return read_operator();
      case tok::l_paren:
        return read_parenthesis(after_name);
      case tok::l_brace:
        return read_braces(after_name);
      case tok::l_square:
        return take_one(/*may_skip=*/false);
      case tok::equal:
        return read_initializer();
      case tok::colon:
        return in_tag_ ? read_bases() : read_initializer();
      case tok::comma:
        end_declarator();
        return take();
      default:
        // libstdc++ names some of its classes like Clang's type traits.
        if (in_tag_ && !name_ && token().getIdentifierInfo() &&
            token().getIdentifierInfo()->getName().starts_with("__is_"))
          return read_name();
        note_specifier();
        return take();
    }
  }

  void note_specifier() {
    const Token& word = token();
    is_scoped_ |= follows(tok::kw_enum) && word.isOneOf(tok::kw_class, tok::kw_struct);
    is_enum_ |= word.is(tok::kw_enum);
    if (word.isOneOf(tok::kw_class, tok::kw_struct, tok::kw_union, tok::kw_enum)) in_tag_ = true;
    if (word.isOneOf(tok::kw_class, tok::kw_struct, tok::kw_decltype)) name_ = nullptr;
    is_typedef_ |= word.is(tok::kw_typedef);
    is_using_ |= word.is(tok::kw_using);
    is_namespace_ |= word.is(tok::kw_namespace);
    is_friend_ |= word.is(tok::kw_friend);
    is_static_ |= word.is(tok::kw_static);
    is_constexpr_ |= word.isOneOf(tok::kw_constexpr, tok::kw_consteval);
    returns_auto_ |= word.is(tok::kw_auto);
    essential_ |= word.is(tok::kw_virtual) || (is_using_ && is_namespace_);
    unused_ |= !in_class() && word.isOneOf(tok::kw_static_assert, tok::kw__Static_assert);
  }

  // Whether the next name goes on from `name_::`, perhaps with `~` or `template` between.
  bool continues_name() const {
    const size_t between = follows(tok::tilde, tok::kw_template) ? 1 : 0;
    return name_ && tokens_.size() > between && tokens_[tokens_.size() - 1 - between].is(tok::coloncolon);
  }

  void begin_name() {
    if (continues_name()) return qualifiers_.push_back(name_);
    qualifiers_.clear();
    if (!in_tag_ || !name_) return;
    // `typedef struct Stream* stream_t;` also declares Stream.
    if (is_typedef_) names_.push_back(name_);
    in_tag_ = false;
  }

  void read_name() {
    const Name name = token().getIdentifierInfo();
    if (in_tag_ && name_ && (name->isStr("final") || name->isStr("__final"))) return take();
    begin_name();
    name_ = name;
    take();
    arguments_ = at(tok::less) ? std::optional(take_angles()) : std::nullopt;
    after_name_ = true;
  }

  void read_template() {
    const bool begins = tokens_.empty() || follows(tok::kw_extern, tok::kw___extension__);
    take();
    if (at(tok::less))
      template_parameters_ = take_angles();
    else
      unused_ |= begins;  // an explicit instantiation
  }

  void end_declarator() {
    if (!name_) return;
    if (in_tag_) declared_class_ = name_;
    names_.push_back(std::exchange(name_, nullptr));
    if (arguments_ && !is_using_) kind_ = Kind::specialization, operands_ = *arguments_;
    const bool is_data_member =
        in_class() && !in_tag_ && !is_typedef_ && !is_using_ && !is_static_ && !is_friend_;
    // `using Base::Base` and `using Base::f` change what other names mean.
    essential_ |= is_data_member || (in_class() && is_using_ && !at(tok::equal));
  }

  void read_initializer() {
    end_declarator();
    take();
    // Only plain variables come in lists. In the others, `<` is too often a comparison to be matched.
    if (template_parameters_ || is_using_)
      while (!at_end()) take_one(/*may_skip=*/true);
    else
      while (!at_end() && !at(tok::comma)) take_term();
  }

  void read_bases() {
    while (!at_end() && !at(tok::l_brace)) take_term();
  }

  void read_braces(bool after_name) {
    if ((is_namespace_ && !is_using_) ||
        (follows(tok::string_literal) && tokens_.front().is(tok::kw_extern))) {
      take();
      kind_ = Kind::opens_scope;
      ended_ = true;
      return;
    }
    essential_ |= !in_tag_ && !after_name;
    const bool defines_type = in_tag_;
    end_declarator();
    in_tag_ = false;
    if (defines_type && !is_enum_ && context_.classes_around < kDeepestClass) return read_class_body();
    const bool has_enumerators = defines_type && is_enum_ && !is_scoped_;
    const base::Span content = take_group(/*may_skip=*/!has_enumerators);
    for (size_t index = content.offset; has_enumerators && index < content.end(); ++index)
      if (tokens_[index].is(tok::identifier) && tokens_[index - 1].isOneOf(tok::l_brace, tok::comma))
        names_.push_back(tokens_[index].getIdentifierInfo());
  }

  void read_class_body() {
    const std::optional<Token> skipped = source_.skip_group();
    take();
    if (!skipped) members_read_ = read_members(source_, context_);
    tokens_.push_back(skipped ? *skipped : source_.empty_placeholder());
    members_ = skipped_by(tokens_.back());
    if (!at(tok::eof)) take();
  }

  void read_parenthesis(bool after_name) {
    const bool is_operand =
        follows(tok::kw___attribute, tok::kw_decltype, tok::kw_alignas, tok::kw_asm, tok::kw_explicit,
                tok::kw_requires, tok::kw_static_assert, tok::kw__Static_assert, tok::kw___declspec);
    const base::Span group = take_group(/*may_skip=*/after_name && !template_parameters_ && !is_typedef_);
    const TokenRange content = range(group, tokens_);
    returns_auto_ |= is_operand && content.size() == 1 && content.front().is(tok::kw_auto);
    // libstdc++ makes sure of this in each type trait, where Clang's own would complain anyway.
    unused_ |= content.size() > 2 && content[2].is(tok::identifier) &&
               content[2].getIdentifierInfo()->isStr("__is_complete_or_unbounded");
    if (is_operand) return;
    const bool points = !content.empty() && content.front().isOneOf(tok::star, tok::amp, tok::ampamp);
    if (points || at(tok::l_paren)) {
      // The name is somewhere inside, as in `void (*name)(int)` and `T (max)()`.
      for (const Token& inner : content)
        if (inner.is(tok::identifier)) names_.push_back(inner.getIdentifierInfo());
      essential_ |= in_class();
      qualifiers_.clear();
      read_function_end({});
    } else if (after_name) {
      names_.push_back(name_);
      read_function_end(group);
    }
  }

  void read_operator() {
    begin_name();
    take();
    if (at(tok::string_literal)) {
      Name suffix = literal_operator(token(), source_.preprocessor());
      take();
      if (token().getIdentifierInfo())
        suffix = suffix_name(token().getIdentifierInfo()->getName(), source_.preprocessor());
      if (suffix) names_.push_back(suffix);
    }
    if (at(tok::l_paren) && follows(tok::kw_operator)) take_group(/*may_skip=*/false);
    while (!at_end() && !at(tok::l_paren)) take();
    name_ = nullptr;
    if (at(tok::l_paren)) read_function_end(take_group(/*may_skip=*/in_class()));
  }

  // Everything after a function's parameters.
  void read_function_end(base::Span parameters) {
    kind_ = Kind::function;
    operands_ = parameters;
    name_ = nullptr;
    std::optional<size_t> initializers;
    bool in_requires_expression = false;
    while (!at_end()) {
      if (at(tok::l_brace) && !std::exchange(in_requires_expression, false) &&
          !(initializers && follows(tok::identifier, tok::greater, tok::greatergreater)))
        return read_body(initializers.value_or(tokens_.size()));
      if (at(tok::colon) && !initializers) initializers = tokens_.size();
      if (at(tok::arrow)) returns_auto_ = false;
      if (at(tok::kw_auto)) returns_auto_ = true;
      if (at(tok::kw_requires))
        in_requires_expression = follows(tok::kw_requires, tok::ampamp, tok::pipepipe);
      // Clang gets the rest of a function-try-block, or of a list of declarators, with the next `;`.
      if (at(tok::kw_try) || (at(tok::comma) && !initializers)) {
        for (essential_ = true; !at_end();) take_one(/*may_skip=*/false);
        return;
      }
      if (follows(tok::kw_noexcept) && at(tok::l_paren) && is_in_template() && !context_.keep_bodies) {
        drop_condition();
        continue;
      }
      const bool is_decltype = follows(tok::kw_decltype);
      take_term();
      returns_auto_ |= is_decltype && tokens_[tokens_.size() - 2].is(tok::kw_auto);
    }
  }

  bool is_in_template() const { return source_.in_library() && (in_class() || template_parameters_); }

  // Whether a library's function may throw costs many type traits to tell, and changes no finding.
  void drop_condition() {
    const size_t begin = tokens_.size();
    take_group(/*may_skip=*/true);
    if (tokens_.size() > begin + 3 || skipped_by(tokens_[begin + 1])) tokens_.truncate(begin);
  }

  void read_body(size_t begin) {
    const Token opening = token();
    const bool in_library = source_.in_library();
    take_group(/*may_skip=*/true);
    ended_ = true;
    if (context_.keep_bodies || is_constexpr_ || returns_auto_ || !in_library || !follows(tok::r_brace))
      return;
    const Token closing = tokens_.back();
    tokens_.truncate(begin);
    tokens_.append({opening, closing});
    unused_ |= !in_class() && !qualifiers_.empty();
  }

  static TokenRange range(base::Span span, TokenRange tokens) {
    return tokens.slice(span.offset, span.length);
  }

  Declaration result() {
    const TokenRange tokens = source_.keep(TokenRange(tokens_));
    if (kind_ == Kind::opens_scope) return {kind_, tokens};
    if (essential_) return {.tokens = tokens, .members = members_, .members_read = members_read_};
    return {unused_ ? Kind::unused : kind_,
            tokens,
            source_.keep<Name>(names_),
            is_using_ || is_friend_ || is_typedef_ ? llvm::ArrayRef<Name>() : source_.keep<Name>(qualifiers_),
            members_,
            members_read_,
            declared_class_,
            template_parameters_ ? std::optional(range(*template_parameters_, tokens)) : std::nullopt,
            range(operands_, tokens)};
  }

  TokenSource& source_;
  ReadingContext context_;
  llvm::SmallVector<Token, 128> tokens_;
  llvm::SmallVector<Name> names_;
  Kind kind_ = Kind::ordinary;
  const Skipped* members_ = nullptr;
  llvm::ArrayRef<Declaration> members_read_;
  Name declared_class_ = nullptr;
  std::optional<base::Span> template_parameters_;
  base::Span operands_;

  // The latest name, which is the declared one unless another follows.
  Name name_ = nullptr;
  llvm::SmallVector<Name> qualifiers_;
  std::optional<base::Span> arguments_;
  bool after_name_ = false;
  bool in_tag_ = false;  // it follows `struct`, `class`, `union` or `enum`

  bool is_enum_ = false, is_scoped_ = false, is_typedef_ = false, is_using_ = false, is_namespace_ = false;
  bool is_friend_ = false, is_static_ = false, is_constexpr_ = false, returns_auto_ = false;
  bool essential_ = false;  // to be parsed whatever is mentioned
  bool unused_ = false;
  bool ended_ = false;
};

// For an operand of the form `const ns::Class<...>& name`. Nothing for any other form, as for one that has a
// default or names a member of the class.
std::optional<OperandType> type_of_operand(TokenRange operand) {
  operand =
      operand.drop_while([](const Token& token) { return token.isOneOf(tok::kw_const, tok::kw_volatile); });
  OperandType result;
  Reference& type = result.type;
  type.from_global = !operand.empty() && operand.front().is(tok::coloncolon);
  operand = operand.drop_front(type.from_global ? 1 : 0);
  if (operand.empty() || operand.front().isNot(tok::identifier)) return std::nullopt;
  type.name = type.root = operand.front().getIdentifierInfo();
  for (; operand.size() > 2 && operand[1].is(tok::coloncolon) && operand[2].is(tok::identifier);
       operand = operand.drop_front(2)) {
    type.form = Reference::Form::qualified;
    type.qualifier = std::exchange(type.name, operand[2].getIdentifierInfo());
  }
  result.has_arguments = operand.size() > 1 && operand[1].is(tok::less);
  int depth = 0;
  for (const Token& token : operand.drop_front()) {
    if (depth == 0 && token.isOneOf(tok::coloncolon, tok::equal, tok::ellipsis, tok::l_paren))
      return std::nullopt;
    result.is_pointer |= depth == 0 && token.is(tok::star);
    depth += opening_angles(token) - closing_angles(token);
  }
  return result;
}

}  // namespace

bool is_using_declaration(const Declaration& declaration) {
  return !declaration.tokens.empty() && declaration.tokens.front().is(tok::kw_using) &&
         !has_token(declaration.tokens, tok::equal);
}

Declaration read_declaration(TokenSource& source, ReadingContext context) {
  return Reader(source, context).read();
}

llvm::ArrayRef<Declaration> read_members(TokenSource& source, ReadingContext of_class) {
  std::vector<Declaration> members;
  while (!source.token().isOneOf(tok::eof, tok::r_brace)) {
    const Declaration member = read_declaration(source, {of_class.classes_around + 1, of_class.keep_bodies});
    if (member.kind != Kind::unused) members.push_back(member);
  }
  return source.keep<Declaration>(members);
}

Operands operands_of(const Declaration& declaration) {
  Operands operands;
  operands.are_variadic = has_token(declaration.operands, tok::ellipsis);
  for (TokenRange rest = declaration.operands; !rest.empty();) {
    int depth = 0;
    const TokenRange operand = rest.take_until([&](const Token& token) {
      depth += nesting_change(token) + opening_angles(token) - closing_angles(token);
      return depth == 0 && token.is(tok::comma);
    });
    rest = rest.drop_front(std::min(operand.size() + 1, rest.size()));
    const std::optional<OperandType> type = type_of_operand(operand);
    const auto is_root = [&](const Token& token) {
      return token.is(tok::identifier) && token.getIdentifierInfo() == type->type.root;
    };
    if (type && llvm::none_of(declaration.template_parameters.value_or(TokenRange()), is_root))
      operands.types.push_back(*type);
    operands.count += operand.size() == 1 && operand.front().is(tok::kw_void) ? 0 : 1;
  }
  return operands;
}

}  // namespace kernfit::frontend
