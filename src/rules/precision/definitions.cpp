#include "rules/precision/definitions.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringSet.h>

#include <set>

#include "analysis/splice.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// A function's plain assignments that are statements of a block, in order, by their variable and that block.
class BlockAssignments {
 public:
  explicit BlockAssignments(const Body& body) {
    for (const auto& [variable, uses] : body.all_uses())
      for (const BinaryOperator* assignment : uses.assignments) {
        const auto* block = dyn_cast_or_null<CompoundStmt>(body.parent(*assignment));
        if (block && !isa_and_nonnull<SwitchStmt>(body.parent(*block)) &&
            assignment->getOpcode() == BO_Assign && variable_of(*assignment->getLHS()) == variable)
          lists_[{variable, block}].push_back(assignment);
      }
  }

  llvm::ArrayRef<const Stmt*> to(const VarDecl& variable, const Stmt& block) const {
    const auto found = lists_.find({&variable, &block});
    return found == lists_.end() ? llvm::ArrayRef<const Stmt*>() : found->second;
  }

 private:
  llvm::DenseMap<std::pair<const VarDecl*, const Stmt*>, llvm::SmallVector<const Stmt*, 2>> lists_;
};

// Where each word stands in the text of a function.
class Words {
 public:
  explicit Words(const Body& body)
      : text_(text_around(body.function().getBody()->getSourceRange(), body.parsed())) {
    for (llvm::StringRef rest = text_; !rest.empty(); rest = rest.drop_while(in_word).drop_until(in_word))
      starts_[rest.take_while(in_word)].push_back(rest.begin());
  }

  size_t count(llvm::StringRef word, llvm::StringRef part) {
    const bool is_indexed =
        std::less_equal()(text_.begin(), part.begin()) && std::less_equal()(part.end(), text_.end());
    if (!is_indexed || !llvm::all_of(word, in_word)) return count_word(part, word);
    const std::vector<const char*>& starts = starts_[word];
    return llvm::lower_bound(starts, part.end()) - llvm::lower_bound(starts, part.begin());
  }

 private:
  static bool in_word(char c) { return isAsciiIdentifierContinue(c); }

  llvm::StringRef text_;
  llvm::StringMap<std::vector<const char*>> starts_;
};

// The variable's scope, if its text has more uses than the AST.
std::optional<SourceRange> scope_with_hidden_uses(const VarDecl& variable, const Body& body) {
  const DeclStmt* declaration = body.declaration(variable);
  if (!declaration || !body.may_hide_uses()) return std::nullopt;
  const SourceRange scope(variable.getLocation(), body.parent(*declaration)->getEndLoc());
  const Uses& uses = body.uses(variable);
  const size_t visible = 1 + uses.reads.size() + uses.assignments.size();
  return body.get<Words>().count(variable.getName(), text_around(scope, body.parsed())) > visible
             ? std::optional(scope)
             : std::nullopt;
}

// The functions that are called under an #if, on lines of which the tree has nothing.
class SkippedCalls {
 public:
  explicit SkippedCalls(const UnitIndex& unit) : parsed_(unit.parsed()) {}

  const llvm::StringSet<>& in(FileID file) {
    const auto [known, is_new] = names_.try_emplace(file);
    if (is_new) collect(file, known->second);
    return known->second;
  }

 private:
  // The starts of the functions and statements that were parsed.
  std::set<unsigned> parsed_offsets(FileID file) const {
    std::set<unsigned> offsets;
    const auto add = [&](SourceLocation at) {
      const auto [own, offset] = parsed_.ast.getSourceManager().getDecomposedExpansionLoc(at);
      if (own == file) offsets.insert(offset);
      return own == file;
    };
    for (const Decl* decl : parsed_.declarations) add(decl->getLocation());
    for (const frontend::Function& function : parsed_.functions)
      if (add(function.decl->getLocation()))
        walk(function.decl->getBody(), [&](const Stmt& stmt) { return add(stmt.getBeginLoc()), true; });
    return offsets;
  }

  void collect(FileID file, llvm::StringSet<>& names) const {
    const SourceManager& sources = parsed_.ast.getSourceManager();
    const std::set<unsigned> parsed = parsed_offsets(file);
    struct Branch {
      unsigned begin;
      std::vector<llvm::StringRef> calls;
    };
    std::vector<Branch> open;
    Lexer lexer(file, sources.getBufferOrFake(file), sources, parsed_.ast.getLangOpts());
    int braces = 0;
    Token previous{};
    for (Token token; !lexer.LexFromRawLexer(token); previous = token) {
      braces += token.is(tok::l_brace) - token.is(tok::r_brace);
      if (token.is(tok::l_paren) && previous.is(tok::raw_identifier) && !open.empty() && braces > 0)
        open.back().calls.push_back(previous.getRawIdentifier());
      if (!previous.is(tok::hash) || !token.is(tok::raw_identifier)) continue;
      const llvm::StringRef directive = token.getRawIdentifier();
      const unsigned offset = sources.getFileOffset(token.getLocation());
      if ((directive.starts_with("el") || directive == "endif") && !open.empty()) {
        if (parsed.lower_bound(open.back().begin) == parsed.lower_bound(offset))
          names.insert_range(open.back().calls);
        open.pop_back();
      }
      if (directive.starts_with("if") || directive.starts_with("el")) open.push_back({offset});
    }
  }

  const frontend::Parsed& parsed_;
  std::map<FileID, llvm::StringSet<>> names_;
};

}  // namespace

bool is_named_in_skipped_code(const Body& body) {
  const SourceManager& sources = body.ast().getSourceManager();
  const FunctionDecl& function = body.function();
  const std::array files{sources.getMainFileID(),
                         sources.getFileID(sources.getFileLoc(function.getLocation()))};
  return function.getIdentifier() && llvm::any_of(files, [&](FileID file) {
           return body.unit().get<SkippedCalls>().in(file).contains(function.getName());
         });
}

llvm::SmallVector<const Stmt*> loops_around(const Stmt& stmt, const Body& body) {
  llvm::SmallVector<const Stmt*> loops;
  for (const Stmt* inner = &stmt; const Stmt* outer = body.parent(*inner); inner = outer)
    if (const auto* counted = dyn_cast<ForStmt>(outer);
        counted ? counted->getInit() != inner : is_loop(*outer))
      loops.push_back(outer);
  if (body.jumps_back()) loops.push_back(body.function().getBody());
  return loops;
}

const Stmt* dominating_definition(const Stmt& read, const VarDecl& variable, const Body& body) {
  if (body.jumps_back() || !body.owns(variable)) return nullptr;
  if (body.uses(variable).assignments.empty()) return body.declaration(variable);
  const BlockAssignments& all = body.get<BlockAssignments>();
  for (const Stmt* inner = &read; const Stmt* outer = body.parent(*inner); inner = outer) {
    if (!isa<CompoundStmt>(outer)) continue;
    const llvm::ArrayRef<const Stmt*> assignments = all.to(variable, *outer);
    const auto* later = llvm::partition_point(
        assignments, [&](const Stmt* each) { return body.position(*each) < body.position(*inner); });
    if (later != assignments.begin()) return *std::prev(later);
  }
  return body.declaration(variable);
}

Reach reach_of(const Stmt& definition, const Stmt& read, const VarDecl& variable, const Body& body) {
  const Stmt* dominating = dominating_definition(read, variable, body);
  // In `double a = x, b = a;` the read lies inside the declaration, but not inside its own initialiser.
  if (dominating == &definition)
    return body.encloses(definition, read) && variable.hasInit() && body.encloses(*variable.getInit(), read)
               ? Reach::never
               : Reach::forwards;
  if (dominating && !body.precedes(*dominating, definition)) return Reach::never;
  if (body.precedes(definition, read)) return Reach::forwards;
  const bool repeats = llvm::any_of(loops_around(definition, body), [&](const Stmt* loop) {
    return body.encloses(*loop, read) &&
           !(dominating && llvm::is_contained(loops_around(*dominating, body), loop));
  });
  return repeats ? Reach::next_iteration : Reach::never;
}

bool is_used_in_skipped_code(const VarDecl& variable, const Body& body) {
  const auto scope = scope_with_hidden_uses(variable, body);
  return scope && crosses_conditional(*scope, body.parsed());
}

bool is_used_in_decltype(const VarDecl& variable, const Body& body) {
  const auto scope = scope_with_hidden_uses(variable, body);
  return scope && text_around(*scope, body.parsed()).contains("decltype");
}

}  // namespace kernfit::rules
