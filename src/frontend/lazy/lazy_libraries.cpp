#include "frontend/lazy/lazy_libraries.h"

#include <clang/Lex/Preprocessor.h>

#include "frontend/lazy/relevance.h"

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;
using Kind = Declaration::Kind;
using Form = Reference::Form;

// The language looks these up without a mention.
constexpr const char* kImplicitNames[] = {"std", "initializer_list", "__kernfit_launch"};

// Whether a member's declaration may use an outer name that it seems to declare: `layout` in
// `using layout = layout<T>;`, or `b` in `enum { value = same<a, b>::value };`.
bool may_use_outer(Name name, llvm::ArrayRef<Token> tokens) {
  const auto is_name = [&](const Token& token) {
    return token.is(tok::identifier) && token.getIdentifierInfo() == name;
  };
  const auto opens_arguments = [](const Token& token) { return token.isOneOf(tok::less, tok::l_paren); };
  return llvm::count_if(tokens, is_name) > 1 ||
         (tokens.front().is(tok::kw_enum) && llvm::any_of(tokens.take_until(is_name), opens_arguments));
}

size_t time_of(const Declaration& declaration) {
  const auto* found = llvm::find_if(declaration.tokens, skipped_by);
  return found == declaration.tokens.end() ? 0 : skipped_by(*found)->time;
}

}  // namespace

LazyLibraries::LazyLibraries(clang::Preprocessor& preprocessor, bool keep_bodies)
    : source_(preprocessor),
      keep_bodies_(keep_bodies),
      scope_(&scopes_.emplace_back(nullptr, &namespaces_[{}])),
      names_([this](Name name) { wake(name); }) {
  auto floatn = std::make_unique<FloatnFunctions>(preprocessor);
  floatn_ = floatn.get();
  preprocessor.addPPCallbacks(std::move(floatn));
  for (const char* name : kImplicitNames)
    names_.mention({preprocessor.getIdentifierInfo(name), Form::implied}, 0);
}

bool LazyLibraries::read() {
  Tokens project;
  const auto is_between_declarations = [&] { return project_depth_ == 0 && ends_declaration(project); };
  for (source_.advance(); source_.token().isNot(tok::eof);) {
    const bool closes = source_.token().is(tok::r_brace);
    if (!source_.in_library() || !is_between_declarations() || (closes && !scope_->parent)) {
      project_depth_ += nesting_change(source_.token());
      project.push_back(source_.token());
      source_.advance();
      continue;
    }
    add_project_code(std::exchange(project, {}));
    if (closes) {
      while (std::exchange(scope_, scope_->parent)->ends_with_parent) continue;
      source_.advance();
    } else {
      read_library_declaration();
    }
  }
  const bool at_top_level = is_between_declarations() && !scope_->parent;
  add_project_code(std::move(project));
  return at_top_level;
}

LazyLibraries::Node& LazyLibraries::add(const Declaration& declaration) {
  return nodes_.emplace_back(declaration, scope_, nullptr, nodes_.size());
}

LazyLibraries::Node& LazyLibraries::add_needed(Tokens tokens) {
  Node& node = add({});
  node.expansion = &expansions_.emplace_back(std::move(tokens));
  node.state = Node::State::needed;
  to_return_.push_back(&node);
  return node;
}

void LazyLibraries::add_project_code(Tokens tokens) {
  expect(tokens);
  lacks_a_name_ |= llvm::any_of(tokens, [&](const Token& token) {
    return token.is(tok::identifier) && floatn_->may_declare(token.getIdentifierInfo()->getName());
  });
  if (!tokens.empty()) add_needed(std::move(tokens));
}

void LazyLibraries::expect(llvm::ArrayRef<Token> tokens) {
  for_each_reference(tokens, source_.preprocessor(),
                     [&](const Reference& reference) { names_.mention_in_project(reference); });
}

void LazyLibraries::read_library_declaration() {
  if (source_.token().isOneOf(tok::semi, tok::annot_pragma_vis)) return source_.advance();
  const Declaration declaration = read_declaration(source_, {.keep_bodies = keep_bodies_});
  if (declaration.kind == Kind::opens_scope) return open_scope(declaration.tokens);
  if (declaration.kind == Kind::unused) return;
  Node& node = add(declaration);
  Namespace& space = *scope_->space;
  if (declaration.declared_class) {
    names_[declaration.declared_class].class_in |= space.library;
    space.declared.insert(declaration.declared_class);
  }
  const llvm::ArrayRef<Token> tokens = declaration.tokens;
  if (tokens.front().is(tok::kw_namespace) && !declaration.names.empty())
    names_[declaration.names.front()].library = LibraryNames::kEverywhere;
  if (tokens.size() > 2 && tokens[0].is(tok::kw_using) && tokens[1].is(tok::kw_namespace)) {
    with_directives_.insert(space.known_as);
    for (const Token& token : tokens)
      if (token.is(tok::identifier)) names_.add_directive(space.library, token.getIdentifierInfo());
  }
  if (is_using_declaration(declaration) && has_token(tokens, tok::kw_operator))
    for (const Token& token : tokens)
      if (token.is(tok::identifier)) names_[token.getIdentifierInfo()].lends_operators = true;
  if (declaration.kind == Kind::function && !declaration.names.empty() && declaration.qualifiers.empty()) {
    node.first_overload = space.declared.insert(declaration.names.front()).second;
    if (has_token(declaration.operands, tok::equal)) names_[declaration.names.front()].has_defaults = true;
  }
  to_consider_.push_back(&node);
}

void LazyLibraries::open_scope(llvm::ArrayRef<Token> tokens) {
  if (tokens.front().is(tok::kw_extern)) {
    scope_ = &scopes_.emplace_back(scope_, scope_->space, tokens[1]);
    return;
  }
  bool is_inline = false;
  bool has_name = false;
  int depth = 0;
  for (const Token& token : tokens) {
    is_inline |= token.is(tok::kw_inline);
    if (depth == 0 && token.is(tok::identifier))
      open_namespace(token, std::exchange(is_inline, false), std::exchange(has_name, true));
    depth += nesting_change(token);
  }
  if (!has_name) open_namespace(tokens.back(), is_inline, /*ends_with_parent=*/false);
}

// A namespace may be named though nothing in it is, so its first opening is a declaration without tokens.
void LazyLibraries::open_namespace(const Token& name, bool is_inline, bool ends_with_parent) {
  const auto [space, is_new] =
      namespaces_.try_emplace({scope_->space, name.getIdentifierInfo()}, name.getIdentifierInfo(), is_inline);
  if (Namespace& made = space->second; is_new) {
    const bool is_library = scope_->space == scopes_.front().space && made.name && !is_inline;
    made.library = is_library ? names_.add_library(made.name) : scope_->space->library;
    made.known_as = made.name && !is_inline ? made.name : scope_->space->known_as;
    if (made.name && !is_library) names_[made.name].namespace_in |= made.library;
  }
  scope_ = &scopes_.emplace_back(scope_, &space->second, name, ends_with_parent);
  if (is_new) to_consider_.push_back(&add({}));
}

void LazyLibraries::wake(Name name) {
  if (const auto found = waiting_.find(name); found != waiting_.end())
    llvm::append_range(to_consider_, std::exchange(found->second, {}));
}

// Whether the class, or one around it, has such a member, which then hides all else of that name.
bool LazyLibraries::seek_in_class(Name name, const Node* owner) {
  const llvm::ArrayRef<Node*> members = members_named(name, owner);
  for (Node* member : members)
    if (!std::exchange(member->named_by_its_class, true)) to_consider_.push_back(member);
  return !members.empty();
}

void LazyLibraries::consider(Node& node) {
  if (node.state != Node::State::waiting) return;
  const Declaration& declaration = node.declaration;
  const auto wait_for = [&](llvm::ArrayRef<Name> names) {
    for (const Name name : names) waiting_[name].push_back(&node);
  };
  if (!is_named(node, names_)) return wait_for(declaration.names);
  if (const Name name = unnamed_scope(node, names_)) return wait_for(name);
  // With no overload at all, a qualified call in a template would not parse.
  const bool must_exist =
      node.first_overload && (names_[declaration.names.front()].sought_in & node.scope->space->library) != 0;
  if (!must_exist || declaration.template_parameters) {
    if (declaration.operands.size() == 1 && skipped_by(declaration.operands.front())) {
      node.state = Node::State::reading_operands;
      to_expand_.emplace(time_of(declaration), &node);
      return;
    }
    if (const auto unmet = unmet_operands(node, names_); !unmet.empty()) {
      if (must_exist) stand_in_for(node);
      if (!llvm::is_contained(declaration.names, unmet.front())) wait_for(declaration.names);
      return wait_for(unmet);
    }
  }
  node.state = Node::State::needed;
  if (node.owner && node.owner->state == Node::State::returned) {
    missed_a_member_ = true;
    return;
  }
  to_expand_.emplace(time_of(declaration), &node);
  if (!node.owner) to_return_.push_back(&node);
}

// Declares `template <class> void name(struct unique*);`, which nothing can call.
void LazyLibraries::stand_in_for(Node& node) {
  node.first_overload = false;
  Tokens tokens;
  const auto add = [&](std::initializer_list<tok::TokenKind> kinds, Name name) {
    for (const tok::TokenKind kind : kinds)
      tokens.push_back(make_token(kind, node.declaration.tokens.front().getLocation()));
    tokens.back().setIdentifierInfo(const_cast<clang::IdentifierInfo*>(name));
  };
  add({tok::kw_template, tok::less, tok::kw_class, tok::greater, tok::kw_void, tok::identifier},
      node.declaration.names.front());
  add({tok::l_paren, tok::kw_struct, tok::identifier},
      source_.preprocessor().getIdentifierInfo("__kernfit_unused" + std::to_string(node.order)));
  add({tok::star, tok::r_paren, tok::semi}, nullptr);
  Node& stand_in = add_needed(std::move(tokens));
  stand_in.scope = node.scope;
  stand_in.order = node.order;
}

void LazyLibraries::replay_into(const Skipped& text, Tokens& tokens) {
  source_.replay(text, [&] {
    for (; source_.token().isNot(tok::eof); source_.advance()) tokens.push_back(source_.token());
  });
}

void LazyLibraries::read_operands(Node& node) {
  Tokens operands;
  replay_into(*skipped_by(node.declaration.operands.front()), operands);
  node.declaration.operands = source_.keep<Token>(operands);
  node.state = Node::State::waiting;
  consider(node);
}

void LazyLibraries::expand(Node& node) {
  const Declaration& declaration = node.declaration;
  node.expansion = &expansions_.emplace_back();
  Tokens& tokens = node.expansion->tokens;
  tokens.reserve(declaration.tokens.size());
  for (const Token& token : declaration.tokens) {
    const Skipped* text = skipped_by(token);
    if (!text)
      tokens.push_back(token);
    else if (text != declaration.members)
      replay_into(*text, tokens);
    else if (text->file.isInvalid())
      add_members(node, declaration.members_read);
    else
      source_.replay(*text, [&] { add_members(node, read_members(source_, {.keep_bodies = keep_bodies_})); });
  }
  const Libraries around = node.scope->space->library;
  bool declares_function = declaration.kind == Kind::function && !node.owner;
  const bool passes_calls_on = is_using_declaration(declaration);
  for_each_reference(tokens, source_.preprocessor(), [&](Reference reference) {
    if (reference.form == Form::call && llvm::is_contained(declaration.names, reference.name) &&
        std::exchange(declares_function, false))
      reference.form = Form::declared;
    if (passes_calls_on) reference.calls = 0;
    const bool may_be_own =
        llvm::is_contained({Form::plain, Form::call, Form::declared, Form::own_member}, reference.form);
    if (!may_be_own || !seek_in_class(reference.name, node.owner)) names_.mention(reference, around);
  });
  if (node.owner && declaration.kind == Kind::ordinary && !declaration.declared_class)
    for (const Name name : declaration.names)
      if (may_use_outer(name, tokens)) names_.mention({name}, around);
}

void LazyLibraries::add_members(Node& node, llvm::ArrayRef<Declaration> members) {
  Expansion& expansion = *node.expansion;
  expansion.members_at = expansion.tokens.size();
  for (const Declaration& declaration : members) {
    Node& member = add(declaration);
    // Friends are no members, and a constructor does not hide the other specializations of its class.
    if (!has_token(declaration.tokens, tok::kw_friend))
      for (const Name name : declaration.names) {
        if (name == node.declaration.declared_class)
          member.named_by_its_class = true;
        else
          expansion.members_by_name[name].push_back(&member);
      }
    member.owner = &node;
    member.scope = node.scope;
    expansion.members.push_back(&member);
    to_consider_.push_back(&member);
  }
}

// Moving through the history of macros has a cost, so this sweeps down and up through it like a lift.
void LazyLibraries::settle() {
  for (bool down = true;;) {
    while (!to_consider_.empty())
      for (Node* node : std::exchange(to_consider_, {})) consider(*node);
    if (to_expand_.empty()) return;
    auto next = to_expand_.begin();
    if (next->first != 0) {
      next = to_expand_.lower_bound(source_.time());
      if (next == to_expand_.begin() || next == to_expand_.end()) down = next == to_expand_.end();
      if (down && (next == to_expand_.end() || next->first != source_.time())) --next;
    }
    Node& node = *to_expand_.extract(next).mapped();
    if (node.state == Node::State::reading_operands)
      read_operands(node);
    else
      expand(node);
  }
}

Tokens LazyLibraries::take_needed() {
  if (!to_consider_.empty()) source_.in_the_past([&] { settle(); });
  std::ranges::stable_sort(to_return_, {}, &Node::order);
  Tokens tokens;
  const Scope* open = &scopes_.front();
  for (Node* node : std::exchange(to_return_, {})) {
    move_to_scope(std::exchange(open, node->scope), node->scope, tokens);
    append(*node, tokens);
  }
  move_to_scope(open, &scopes_.front(), tokens);
  return tokens;
}

// The reader may mistake which name is the declared one, but it is never among the parameters.
bool LazyLibraries::may_have_left_out(Name name, Name space) const {
  if (with_directives_.contains(space)) space = nullptr;
  return llvm::any_of(nodes_, [&](const Node& node) {
    if (node.state == Node::State::returned) return false;
    if (space && (node.owner || node.scope->space->known_as != space)) return false;
    const Declaration& declaration = node.declaration;
    return llvm::is_contained(declaration.names, name) ||
           llvm::any_of(declaration.tokens, [&](const Token& token) {
             return token.is(tok::identifier) && token.getIdentifierInfo() == name &&
                    (&token < declaration.operands.begin() || &token >= declaration.operands.end());
           });
  });
}

void LazyLibraries::move_to_scope(const Scope* from, const Scope* to, Tokens& out) const {
  if (from == to) return;
  llvm::SmallVector<const Scope*> path;
  for (; to; to = to->parent) path.push_back(to);
  for (; !llvm::is_contained(path, from); from = from->parent)
    out.push_back(make_token(tok::r_brace, from->label.getLocation()));
  for (const Scope* scope : llvm::reverse(llvm::make_range(path.begin(), llvm::find(path, from)))) {
    const clang::SourceLocation at = scope->label.getLocation();
    const bool is_linkage = scope->label.is(tok::string_literal);
    if (!is_linkage && scope->space->is_inline) out.push_back(make_token(tok::kw_inline, at));
    out.push_back(make_token(is_linkage ? tok::kw_extern : tok::kw_namespace, at));
    if (scope->label.isNot(tok::l_brace)) out.push_back(scope->label);
    out.push_back(make_token(tok::l_brace, at));
  }
}

void LazyLibraries::append(Node& node, Tokens& out) {
  const Expansion& expansion = *node.expansion;
  const Tokens tokens = std::move(node.expansion->tokens);
  llvm::append_range(out, llvm::ArrayRef(tokens).take_front(expansion.members_at));
  for (Node* member : expansion.members)
    if (member->state == Node::State::needed) append(*member, out);
  llvm::append_range(out, llvm::ArrayRef(tokens).drop_front(expansion.members_at));
  node.state = Node::State::returned;
}

}  // namespace kernfit::frontend
