#include "frontend/lazy/lazy_libraries.h"

#include <clang/Lex/Preprocessor.h>

namespace kernfit::frontend {
namespace {

namespace tok = clang::tok;
using clang::Token;
using Kind = Declaration::Kind;

// The language looks these up without a mention.
constexpr const char* kImplicitNames[] = {"std", "initializer_list", "__kernfit_launch"};
constexpr const char* kImplicitMembers[] = {"begin", "end", "get", "type", "value"};

// And these for typeid, <=> and structured bindings.
llvm::ArrayRef<const char*> implied_names(llvm::ArrayRef<Token> tokens, size_t index) {
  static constexpr const char* kTypeid[] = {"type_info"};
  static constexpr const char* kOrderings[] = {"strong_ordering", "weak_ordering", "partial_ordering",
                                               "equal",           "equivalent",    "less",
                                               "greater",         "unordered"};
  static constexpr const char* kTupleLike[] = {"tuple_size", "tuple_element", "get"};
  if (tokens[index].is(tok::kw_typeid)) return kTypeid;
  if (tokens[index].is(tok::spaceship)) return kOrderings;
  const bool binds = tokens[index].is(tok::l_square) && index > 0 &&
                     tokens[index - 1].isOneOf(tok::kw_auto, tok::amp, tok::ampamp);
  return binds ? kTupleLike : llvm::ArrayRef<const char*>();
}

bool ends_type(const Token& token) {
  return token.isOneOf(tok::identifier, tok::kw_void, tok::kw_bool, tok::kw_int, tok::kw_float,
                       tok::kw_double, tok::kw_auto);
}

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
      scope_(&scopes_.emplace_back(nullptr, &namespaces_[{}])) {
  for (const char* name : kImplicitNames) mention(preprocessor.getIdentifierInfo(name));
  for (const char* name : kImplicitMembers) mention(preprocessor.getIdentifierInfo(name), /*as_member=*/true);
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

void LazyLibraries::add_project_code(Tokens tokens) {
  if (tokens.empty()) return;
  Node& node = add({});
  mention_all(tokens, kEverywhere);
  node.expanded = std::move(tokens);
  node.needed = true;
  to_return_.push_back(&node);
}

void LazyLibraries::read_library_declaration() {
  if (source_.token().isOneOf(tok::semi, tok::annot_pragma_vis)) return source_.advance();
  const Declaration declaration = read_declaration(source_, {.keep_bodies = keep_bodies_});
  if (declaration.kind == Kind::opens_scope) return open_scope(declaration.tokens);
  if (declaration.kind == Kind::unused) return;
  Node& node = add(declaration);
  if (declaration.declared_class) uses_[declaration.declared_class].is_class = true;
  const llvm::ArrayRef<Token> tokens = declaration.tokens;
  if (tokens.front().is(tok::kw_namespace) && !declaration.names.empty())
    uses_[declaration.names.front()].library = kEverywhere;
  if (tokens.size() > 2 && tokens[0].is(tok::kw_using) && tokens[1].is(tok::kw_namespace))
    for (const Token& token : tokens)
      if (token.is(tok::identifier) &&
          (uses_[token.getIdentifierInfo()].library & ~scope_->space->library) != 0)
        open_libraries_ |= scope_->space->library;
  if (declaration.kind == Kind::function && !declaration.names.empty() && declaration.qualifiers.empty())
    node.first_overload = scope_->space->functions.insert(declaration.names.front()).second;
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
  if (is_new) space->second.library = scope_->space->library;
  if (is_new && scope_->space == scopes_.front().space && space->second.name && !is_inline &&
      next_library_ != 0)
    uses_[space->second.name].library = space->second.library =
        std::exchange(next_library_, next_library_ << 1);
  scope_ = &scopes_.emplace_back(scope_, &space->second, name, ends_with_parent);
  if (is_new) to_consider_.push_back(&add({}));
}

void LazyLibraries::mention(Name name, bool as_member) { seek(name, as_member ? 0 : kEverywhere); }

void LazyLibraries::seek(Name name, Libraries where) {
  Use& use = uses_[name];
  if (use.mentioned && (where & ~use.sought_in) == 0) return;
  use.mentioned = true;
  use.sought_in |= where;
  llvm::append_range(to_consider_, use.waiting);
  use.waiting.clear();
}

// Whether the class, or one around it, has such a member, which then hides all else of that name.
bool LazyLibraries::seek_in_class(Name name, const Node* owner) {
  for (; owner; owner = owner->owner)
    if (const auto found = owner->members_by_name.find(name); found != owner->members_by_name.end()) {
      for (Node* member : found->second)
        if (!std::exchange(member->named_by_its_class, true)) to_consider_.push_back(member);
      return true;
    }
  return false;
}

void LazyLibraries::mention_all(llvm::ArrayRef<Token> tokens, Libraries around, const Node* owner) {
  const auto is = [&](size_t index, tok::TokenKind kind) {
    return index < tokens.size() && tokens[index].is(kind);
  };
  Libraries named = 0;  // by the start of a qualified name
  for (size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    for (const char* implied : implied_names(tokens, index))
      mention(source_.preprocessor().getIdentifierInfo(implied));
    if (token.isLiteral())
      if (const Name name = literal_operator(token, source_.preprocessor())) mention(name);
    const Name name = token.isAnnotation() ? nullptr : token.getIdentifierInfo();
    if (!name || (token.isNot(tok::identifier) && !name->getName().starts_with("__is_"))) continue;
    const bool is_qualified = is(index - 1, tok::coloncolon) && is(index - 2, tok::identifier);
    const bool qualifies = is(index + 1, tok::coloncolon);
    if (!is_qualified)
      named =
          qualifies || is(index - 1, tok::kw_namespace) || is(index + 1, tok::semi) ? uses_[name].library : 0;
    if (is(index - 1, tok::kw_namespace) && is(index - 2, tok::kw_using)) around |= named;
    // After `)`, an arrow may also begin a return type.
    const bool is_member =
        is(index - 1, tok::period) ||
        (is(index - 1, tok::arrow) && (is(index - 2, tok::identifier) || is(index - 2, tok::kw_this)));
    const bool may_be_own = is_member ? is(index - 2, tok::kw_this)
                                      : !is(index - 1, tok::coloncolon) && !is(index - 1, tok::kw_template) &&
                                            !is(index - 1, tok::arrow);
    if (may_be_own && seek_in_class(name, owner)) continue;
    // A call may find its function in the namespace of an argument.
    const bool is_call =
        !is_qualified && is(index + 1, tok::l_paren) && !(index > 0 && ends_type(tokens[index - 1]));
    seek(name, is_member && !qualifies ? 0 : is_call ? kEverywhere : around | named);
  }
}

// A name that must be mentioned, besides its own, before a declaration can matter. Null if there is none
// left.
Name LazyLibraries::first_unmet_condition(const Node& node) {
  if (node.owner) return nullptr;
  for (const Scope* scope = node.scope; scope; scope = scope->parent)
    if (const Name name = scope->space->name; name && !scope->space->is_inline && uses_[name].sought_in == 0)
      return name;
  for (const Name name : node.declaration.qualifiers)
    if (const Use& use = uses_[name]; use.is_class && use.sought_in == 0) return name;
  // With no overload at all, a qualified call in a template would not parse.
  if (node.first_overload) return nullptr;
  for (const Name name : operand_classes(node.declaration))
    if (const Use& use = uses_[name]; use.is_class && !use.mentioned) return name;
  return nullptr;
}

void LazyLibraries::consider(Node& node) {
  if (node.needed) return;
  const llvm::ArrayRef<Name> names = node.declaration.names;
  const bool is_member = node.owner || !node.declaration.qualifiers.empty();
  const auto is_mentioned = [&](Name name) {
    return is_member ? uses_[name].mentioned : (uses_[name].sought_in & node.scope->space->library) != 0;
  };
  if (!names.empty() && !node.named_by_its_class && llvm::none_of(names, is_mentioned)) {
    for (const Name name : names) uses_[name].waiting.push_back(&node);
    return;
  }
  if (const Name name = first_unmet_condition(node)) return uses_[name].waiting.push_back(&node);
  node.needed = true;
  if (node.owner && node.owner->returned) {
    missed_a_member_ = true;
    return;
  }
  to_expand_.emplace(time_of(node.declaration), &node);
  if (!node.owner) to_return_.push_back(&node);
}

void LazyLibraries::expand(Node& node) {
  for (const Token& token : node.declaration.tokens) {
    const Skipped* text = skipped_by(token);
    if (!text) {
      node.expanded.push_back(token);
    } else if (text == node.declaration.members) {
      source_.replay(*text, [&] { read_members(node); });
    } else {
      source_.replay(*text, [&] {
        for (; source_.token().isNot(tok::eof); source_.advance()) node.expanded.push_back(source_.token());
      });
    }
  }
  const Libraries around = node.scope->space->library;
  const Libraries visible = ((around | kGlobal) & open_libraries_) != 0 ? kEverywhere : around | kGlobal;
  mention_all(node.expanded, visible, node.owner);
  if (node.owner && node.declaration.kind == Kind::ordinary && !node.declaration.declared_class)
    for (const Name name : node.declaration.names)
      if (may_use_outer(name, node.expanded)) seek(name, visible);
}

void LazyLibraries::read_members(Node& node) {
  node.members_at = node.expanded.size();
  while (!source_.token().isOneOf(tok::eof, tok::r_brace)) {
    const Declaration declaration =
        read_declaration(source_, {.in_class = true, .keep_bodies = keep_bodies_});
    if (declaration.kind == Kind::unused) continue;
    Node& member = add(declaration);
    // Friends are no members, and a constructor does not hide the other specializations of its class.
    if (llvm::none_of(declaration.tokens, [](const Token& token) { return token.is(tok::kw_friend); }))
      for (const Name name : declaration.names) {
        if (name == node.declaration.declared_class)
          member.named_by_its_class = true;
        else
          node.members_by_name[name].push_back(&member);
      }
    member.owner = &node;
    member.scope = node.scope;
    node.members.push_back(&member);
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
    expand(*to_expand_.extract(next).mapped());
  }
}

Tokens LazyLibraries::take_needed() {
  if (!to_consider_.empty()) source_.in_the_past([&] { settle(); });
  std::ranges::sort(to_return_, {}, &Node::order);
  Tokens tokens;
  const Scope* open = &scopes_.front();
  for (Node* node : std::exchange(to_return_, {})) {
    move_to_scope(std::exchange(open, node->scope), node->scope, tokens);
    append(*node, tokens);
  }
  move_to_scope(open, &scopes_.front(), tokens);
  return tokens;
}

llvm::DenseSet<Name> LazyLibraries::not_left_out(llvm::DenseSet<Name> names) const {
  for (const Node& node : nodes_)
    if (!node.returned)
      for (const Token& token : node.declaration.tokens)
        if (token.is(tok::identifier)) names.erase(token.getIdentifierInfo());
  return names;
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
  const Tokens tokens = std::move(node.expanded);
  llvm::append_range(out, llvm::ArrayRef(tokens).take_front(node.members_at));
  for (Node* member : node.members)
    if (member->needed) append(*member, out);
  llvm::append_range(out, llvm::ArrayRef(tokens).drop_front(node.members_at));
  node.returned = true;
}

}  // namespace kernfit::frontend
