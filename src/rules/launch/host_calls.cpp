#include "rules/launch/host_calls.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include <array>

#include "analysis/syntax.h"

namespace kernfit::rules {
namespace {

using clang::FunctionDecl;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::isa;

constexpr const Stmt* kOnReturn = nullptr;

bool mentions(llvm::StringRef name, std::initializer_list<llvm::StringRef> parts) {
  return llvm::any_of(parts, [&](llvm::StringRef part) { return name.contains_insensitive(part); });
}

bool sounds_like_check(llvm::StringRef name) {
  return mentions(name, {"check", "chk", "error", "_err", "sync"});
}

llvm::StringRef name_of(const FunctionDecl& function) {
  return function.getIdentifier() ? function.getName() : "";
}

bool is_cuda_api(llvm::StringRef name) {
  const bool has_prefix = name.consume_front("cuda") || name.consume_front("cu");
  return has_prefix && !name.empty() && clang::isUppercase(name.front());
}

// The last error, and the calls that wait for the kernel and so return its faults.
bool returns_earlier_failure(llvm::StringRef api) {
  return mentions(api,
                  {"LastError", "Synchronize", "Memcpy", "Free", "Query", "EndCapture", "EventElapsedTime"});
}

// The C and C++ libraries know nothing of CUDA. Thrust, PyTorch and their like check by themselves.
bool library_may_check(const FunctionDecl& function) {
  if (function.getOverloadedOperator() == clang::OO_Call) return true;  // std::function
  const clang::NamespaceDecl* outermost = nullptr;
  for (const clang::DeclContext* scope = function.getDeclContext(); scope; scope = scope->getParent())
    if (const auto* space = dyn_cast<clang::NamespaceDecl>(scope)) outermost = space;
  if (outermost) return !outermost->isStdNamespace() && !outermost->getName().starts_with("__");
  return mentions(name_of(function), {"check", "cudaerror"});
}

// Whether `parent` does something with the value of `child`.
bool uses_value(const Stmt& parent, const Stmt* child, bool parent_is_used) {
  if (isa<clang::ParenExpr, clang::FullExpr, clang::ImplicitCastExpr>(parent)) return parent_is_used;
  if (const auto* cast = dyn_cast<clang::CastExpr>(&parent)) return !cast->getType()->isVoidType();
  if (isa<clang::Expr, clang::ReturnStmt, clang::DeclStmt>(parent)) return true;
  if (const auto* block = dyn_cast<clang::CompoundStmt>(&parent))  // as in ({ ...; value; })
    return parent_is_used && child == block->body_back();
  if (const auto* branch = dyn_cast<clang::IfStmt>(&parent)) return child == branch->getCond();
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(&parent)) return child == choice->getCond();
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&parent)) return child == loop->getCond();
  if (const auto* loop = dyn_cast<clang::DoStmt>(&parent)) return child == loop->getCond();
  if (const auto* loop = dyn_cast<clang::ForStmt>(&parent)) return child == loop->getCond();
  return false;
}

class Reader {
 public:
  Reader(const analysis::UnitIndex& unit, const FunctionDecl& function)
      : parsed_(unit.parsed()),
        sources_(parsed_.ast.getSourceManager()),
        function_(function),
        flow_(unit.control_flow(function)) {}

  HostCalls read() && {
    walk_code_of(function_);
    if (function_.isMain()) add_global_destructors();
    add_hidden_checks(sources_.getExpansionRange(function_.getBody()->getSourceRange()).getAsRange());
    return std::move(calls_);
  }

 private:
  void walk_code_of(const FunctionDecl& function) {
    for (const Stmt* code : analysis::code_of(function)) walk(code, /*used=*/code != function.getBody());
  }

  void walk(const Stmt* statement, bool used) {
    if (!statement) return;
    const llvm::SaveAndRestore outer(place_, flow_.block_of(*statement) ? statement : place_);
    if (const auto* omitted = dyn_cast<clang::CXXDefaultArgExpr>(statement))
      return walk(omitted->getExpr(), used);
    if (const auto* omitted = dyn_cast<clang::CXXDefaultInitExpr>(statement))
      return walk(omitted->getExpr(), used);
    if (const auto* lambda = dyn_cast<clang::LambdaExpr>(statement)) return add_lambda(*lambda);
    const auto* call = dyn_cast<clang::CallExpr>(statement);
    for (const Stmt* child : statement->children()) {
      const bool names_callee = call && child == call->getCallee() &&
                                isa<clang::DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts());
      if (!names_callee) walk(child, uses_value(*statement, child, used));
    }
    add(*statement, used);
  }

  void add(const Stmt& statement, bool used) {
    if (const auto* value = dyn_cast<clang::Expr>(&statement); value && value->isPRValue())
      add_destructors(value->getType());
    if (const auto* call = dyn_cast<clang::CallExpr>(&statement)) {
      add_call(*call, used);
    } else if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&statement)) {
      const clang::CXXConstructorDecl& constructor = *construction->getConstructor();
      // One that the compiler wrote has no entry of its own.
      if (constructor.isImplicit() && parsed_.in_project(constructor.getLocation()))
        walk_code_of(constructor);
      add_function(constructor, place_);
    } else if (const auto* deletion = dyn_cast<clang::CXXDeleteExpr>(&statement)) {
      add_destructors(deletion->getDestroyedType());
    } else if (const auto* name = dyn_cast<clang::DeclRefExpr>(&statement)) {
      const auto* function = dyn_cast<FunctionDecl>(name->getDecl());
      if (!function || frontend::is_kernel(*function)) return;
      // Handed on, as to atexit, it may run at any later time.
      add_function(*function, place_);
      add_function(*function, kOnReturn);
    }
  }

  // Those that run when an object of this type goes: its own, its parts', and those of what it may hold if it
  // is a library's container or smart pointer.
  void add_destructors(clang::QualType type) {
    const clang::CXXRecordDecl* record =
        type.isNull() ? nullptr : type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (!record || !destroyed_.insert(record).second) return;
    if (const auto* made = dyn_cast<clang::ClassTemplateSpecializationDecl>(record))
      for (const clang::TemplateArgument& argument : made->getTemplateArgs().asArray())
        if (argument.getKind() == clang::TemplateArgument::Type) add_destructors(argument.getAsType());
    if (!record->hasDefinition() || !parsed_.in_project(record->getLocation())) return;
    if (const FunctionDecl* destructor = record->getDestructor()) add_function(*destructor, kOnReturn);
    for (const clang::FieldDecl* field : record->fields()) add_destructors(field->getType());
    for (const clang::CXXBaseSpecifier& base : record->bases()) add_destructors(base.getType());
  }

  void add_global_destructors() {
    for (const clang::Decl* declaration : parsed_.declarations)
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) add_destructors(variable->getType());
  }

  void add_lambda(const clang::LambdaExpr& lambda) {
    if (const clang::FunctionTemplateDecl* generic = lambda.getDependentCallOperator())
      for (const FunctionDecl* instance : generic->specializations()) add_function(*instance, place_);
    else
      add_function(*lambda.getCallOperator(), place_);
  }

  void add_call(const clang::CallExpr& call, bool used) {
    for (const clang::SourceLocation at : {call.getBeginLoc(), call.getExprLoc()})
      seen_.insert_range(std::array{sources_.getExpansionLoc(at), sources_.getFileLoc(at)});

    const FunctionDecl* callee = call.getDirectCallee();
    if (!callee) return add_check(place_);
    if (frontend::is_kernel(*callee)) return calls_.launches.push_back({place_, &call});
    if (!is_cuda_api(name_of(*callee)) || parsed_.in_project(callee->getLocation()))
      return add_function(*callee, place_);

    // A checking macro often drops the result in a release build.
    used |= call.getBeginLoc().isMacroID() && sources_.isMacroArgExpansion(call.getRParenLoc());
    if (used && returns_earlier_failure(name_of(*callee))) add_check(place_);
    if (!used && name_of(*callee).contains("Launch") && name_of(*callee).contains("Kernel"))
      calls_.launches.push_back({place_, &call});
  }

  void add_function(const FunctionDecl& function, const Stmt* place) {
    if (function.isTrivial() || function.getBuiltinID()) return;
    const FunctionDecl* definition = nullptr;
    const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
    if (!parsed_.in_project(function.getLocation())) {
      if (library_may_check(function)) add_check(place);
    } else if (function.hasBody(definition) && !(method && method->isVirtual())) {
      calls_.calls.push_back({place, definition});
    } else if (!function.isDefaulted()) {
      add_check(place);
    }
  }

  // Checks that this parse has no tree for: under `#ifdef DEBUG`, in an assert under NDEBUG, in a macro that
  // expands to nothing, or lost to an error.
  void add_hidden_checks(clang::SourceRange body) {
    for (const frontend::Problem& problem : parsed_.problems)
      if (problem.at.isValid() &&
          sources_.isPointWithin(sources_.getExpansionLoc(problem.at), body.getBegin(), body.getEnd()))
        return add_check(kOnReturn);
    const auto [file, offset] = sources_.getDecomposedLoc(body.getBegin());
    const llvm::StringRef text = sources_.getBufferData(file);
    clang::Lexer lexer(sources_.getLocForStartOfFile(file), parsed_.ast.getLangOpts(), text.begin(),
                       text.begin() + offset, text.end());
    clang::Token name = {};
    for (clang::Token token; !lexer.LexFromRawLexer(token) && token.getLocation() < body.getEnd();
         name = token) {
      if (name.isNot(clang::tok::raw_identifier) || seen_.contains(name.getLocation())) continue;
      const llvm::StringRef word = name.getRawIdentifier();
      const bool only_waits = name.isAtStartOfLine() && is_cuda_api(word) && word.ends_with("Synchronize");
      const bool is_hidden_call = token.is(clang::tok::l_paren) && !only_waits && sounds_like_check(word);
      if (is_hidden_call || is_idle_macro(word, token)) calls_.hidden_check = name.getLocation();
    }
  }

  // A statement that is a macro of the project and does nothing in this build, as debugging aids are.
  bool is_idle_macro(llvm::StringRef word, const clang::Token& next) const {
    if (!next.isOneOf(clang::tok::l_paren, clang::tok::semi)) return false;
    const clang::MacroInfo* macro =
        parsed_.preprocessor.getMacroInfo(parsed_.preprocessor.getIdentifierInfo(word));
    if (!macro || !parsed_.in_project(macro->getDefinitionLoc())) return false;
    return macro->tokens_empty() || macro->tokens().front().is(clang::tok::kw_do) ||
           llvm::any_of(macro->tokens(),
                        [](const clang::Token& part) { return part.is(clang::tok::kw_void); });
  }

  void add_check(const Stmt* place) { calls_.checks.insert(place); }

  const frontend::Parsed& parsed_;
  const clang::SourceManager& sources_;
  const FunctionDecl& function_;
  const analysis::ControlFlow& flow_;
  HostCalls calls_;
  const Stmt* place_ = kOnReturn;  // the nearest element around the statement that is being read
  llvm::DenseSet<const clang::CXXRecordDecl*> destroyed_;
  llvm::DenseSet<clang::SourceLocation> seen_;  // where the text of a call begins, or that of its macro
};

}  // namespace

llvm::MapVector<const FunctionDecl*, HostCalls> host_calls_of(const analysis::UnitIndex& unit) {
  llvm::MapVector<const FunctionDecl*, HostCalls> all;
  for (const frontend::Function& function : unit.parsed().functions)
    if (function.host && function.decl->doesThisDeclarationHaveABody() && function.decl->getBody() &&
        !function.decl->isDependentContext())
      all[function.decl] = Reader(unit, *function.decl).read();
  return all;
}

}  // namespace kernfit::rules
