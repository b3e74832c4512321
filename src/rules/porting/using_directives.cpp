#include "rules/porting/using_directives.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/syntax.h"
#include "base/error.h"
#include "frontend/passes/pass.h"
#include "report/rule_ids.h"
#include "rules/porting/source_text.h"

namespace kernfit::rules {
namespace {

using llvm::dyn_cast, llvm::StringRef;

// The algorithms whose kernels take a type of cuda::std whatever their arguments, and those whose kernels do
// unless they are given the project's own functor.
constexpr StringRef kAlwaysFailing =
    "reduce transform_reduce inner_product count count_if min_element max_element minmax_element find "
    "find_if "
    "all_of any_of none_of equal mismatch remove remove_if";
constexpr StringRef kFailingByDefault =
    "inclusive_scan exclusive_scan inclusive_scan_by_key exclusive_scan_by_key reduce_by_key unique "
    "unique_by_key adjacent_difference";

// Counting iterators belong to no system, and with nothing else Thrust takes the device.
bool runs_on_device(const clang::CallExpr& call) {
  std::string types;
  for (const clang::Expr* argument : call.arguments())
    types += argument->getType().getCanonicalType().getAsString();
  const auto has = [&](StringRef text) { return StringRef(types).contains(text); };
  return has("device_ptr<") || has("cuda_cub::") ||
         (has("counting_iterator<") && !has("*") && !has("par_t") && !has("seq_t"));
}

// Empty unless the statement runs one of those algorithms on the device.
StringRef failing_algorithm(const clang::Stmt& stmt, const frontend::Parsed& parsed) {
  const auto* call = dyn_cast<clang::CallExpr>(&stmt);
  const StringRef name = call ? analysis::library_callee(*call, parsed) : "";
  const auto is_among = [&](StringRef names) { return llvm::is_contained(llvm::split(names, ' '), name); };
  const auto is_own = [&](const clang::Expr* argument) {
    const clang::CXXRecordDecl* type = argument->getType()->getAsCXXRecordDecl();
    return type && parsed.in_project(type->getLocation());
  };
  const bool fails =
      is_among(kAlwaysFailing) || (is_among(kFailingByDefault) && llvm::none_of(call->arguments(), is_own));
  return fails && StringRef(call->getDirectCallee()->getQualifiedNameAsString()).starts_with("thrust::") &&
                 runs_on_device(*call)
             ? name
             : "";
}

std::optional<report::Note> failing_call(const frontend::Parsed& parsed) {
  std::optional<report::Note> cause;
  for (const frontend::Function& function : parsed.functions)
    if (function.host)
      analysis::walk(function.decl->getBody(), [&](const clang::Stmt& stmt) {
        if (const StringRef name = cause ? "" : failing_algorithm(stmt, parsed); !name.empty())
          cause = {formatted("nvcc writes that code for the kernels of `thrust::{0}`", name),
                   parsed.locate(stmt.getBeginLoc())};
        return !cause;
      });
  return cause;
}

const clang::Decl* entity_of(const clang::NamedDecl& named) {
  const clang::NamedDecl* decl = named.getUnderlyingDecl();
  if (const auto* function = dyn_cast<clang::FunctionDecl>(decl); function && function->getPrimaryTemplate())
    decl = function->getPrimaryTemplate();
  return decl->getCanonicalDecl();
}

// Finds the members of a namespace that the project names without it.
class BareNames : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit BareNames(const clang::NamespaceDecl& space) : space_(space) {}

  bool VisitDeclRefExpr(const clang::DeclRefExpr* name) override {
    return name->hasQualifier() || add(name->getFoundDecl(), name->getLocation());
  }
  bool VisitUnresolvedLookupExpr(const clang::UnresolvedLookupExpr* name) override {
    if (!name->getQualifier() && name->getNumDecls() > 0 &&
        llvm::all_of(name->decls(), [&](const clang::NamedDecl* each) { return is_member(each); }))
      places.push_back(name->getNameLoc());
    return true;
  }
  bool VisitTemplateSpecializationTypeLoc(clang::TemplateSpecializationTypeLoc type) override {
    return type.getQualifierLoc() ||
           add(type.getTypePtr()->getTemplateName().getAsTemplateDecl(), type.getTemplateNameLoc());
  }
  bool VisitTagTypeLoc(clang::TagTypeLoc type) override { return add_type(type); }
  bool VisitTypedefTypeLoc(clang::TypedefTypeLoc type) override { return add_type(type); }
  bool VisitUsingTypeLoc(clang::UsingTypeLoc type) override { return add_type(type); }
  bool VisitUsingDirectiveDecl(const clang::UsingDirectiveDecl* other) override {
    return other->getQualifier() || add(other->getNominatedNamespaceAsWritten(), other->getIdentLocation());
  }
  bool TraverseNestedNameSpecifierLoc(clang::NestedNameSpecifierLoc qualifier) override {
    if (const auto [inner, prefix] = qualifier.getAsNamespaceAndPrefix(); inner && !prefix)
      add(inner, qualifier.getBeginLoc());
    return clang::ConstDynamicRecursiveASTVisitor::TraverseNestedNameSpecifierLoc(qualifier);
  }

  std::vector<clang::SourceLocation> places;

 private:
  bool is_member(const clang::NamedDecl* decl) const {
    return decl && decl->getIdentifier() &&
           llvm::any_of(space_.lookup(decl->getDeclName()),
                        [&](const clang::NamedDecl* each) { return entity_of(*each) == entity_of(*decl); });
  }
  bool add(const clang::NamedDecl* decl, clang::SourceLocation at) {
    if (is_member(decl)) places.push_back(at);
    return true;
  }
  template <class TypeLoc>
  bool add_type(TypeLoc type) {
    return type.getQualifierLoc() || add(type.getDecl(), type.getNameLoc());
  }

  const clang::NamespaceDecl& space_;
};

// Other files may count on a directive in a header, so only one in the unit's own file is replaced.
std::optional<report::Fix> qualify_names(const clang::UsingDirectiveDecl& directive,
                                         const frontend::Parsed& parsed) {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const auto insert = [&](clang::SourceLocation at, StringRef text) {
    return parsed.edit(clang::CharSourceRange::getCharRange(at, at), text);
  };
  const auto stamp = insert(directive.getUsingLoc(), "");
  if (!stamp || !sources.isWrittenInMainFile(directive.getUsingLoc()) ||
      !StringRef(stamp->file).ends_with(".cu"))
    return std::nullopt;
  const SourceText source(stamp->file, sources.getBufferData(sources.getMainFileID()).str());
  const size_t first = source.token_at(sources.getFileOffset(directive.getUsingLoc()));
  report::Edit deletion = source.erase({first, source.statement_end(first) + 1});
  deletion.file_hash = stamp->file_hash;

  const std::string prefix = directive.getNominatedNamespace()->getQualifiedNameAsString() + "::";
  BareNames names(*directive.getNominatedNamespace());
  for (const clang::Decl* decl : parsed.declarations)
    if (sources.isBeforeInTranslationUnit(directive.getLocation(), decl->getLocation()))
      names.TraverseDecl(decl);
  std::set<report::Edit> edits{deletion};
  for (const clang::SourceLocation at : names.places)
    if (const auto edit = insert(sources.getSpellingLoc(at), prefix)) edits.insert(*edit);
  return report::Fix{report::Safety::likely,
                     "",
                     formatted("delete the directive, and write {0} before each name that needs it", prefix),
                     {edits.begin(), edits.end()},
                     "no code that an #if leaves out needs the directive"};
}

}  // namespace

Findings ambiguous_cuda_namespace(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  Findings findings;
  if (!(context.platform.toolkit >= catalog::Version{13, 0}) || context.unit.flags.device_only)
    return findings;
  for (const clang::Decl* decl : parsed.declarations) {
    const auto* directive = dyn_cast<clang::UsingDirectiveDecl>(decl);
    const clang::NamespaceDecl* space = directive ? directive->getNominatedNamespace() : nullptr;
    if (!space) continue;
    const std::string name = space->getQualifiedNameAsString();
    std::optional<report::Note> cause;
    if (name == "thrust" && context.facts->has_cub_kernel)
      cause = {"nvcc writes that code for a kernel of CUB's, which Thrust's headers bring"};
    else if (name != "thrust" && !space->lookup(&parsed.ast.Idents.get("cuda")).empty())
      cause = failing_call(parsed);
    if (!cause) continue;
    findings.push_back(
        {.rule = report::Rule::removed_api,
         .message = formatted(
             "since CUDA 13.0 `using namespace {0}` makes `{1}` ambiguous in the code that nvcc adds", name,
             name == "thrust" ? "cub" : "cuda"),
         .where = parsed.locate(directive->getSourceRange()),
         .notes = {*cause},
         .fix = qualify_names(*directive, parsed)});
    if (!findings.back().fix)
      findings.back().notes.push_back(
          {formatted("move the directive into the functions that need it, or write {0}:: there", name)});
  }
  return findings;
}

}  // namespace kernfit::rules
