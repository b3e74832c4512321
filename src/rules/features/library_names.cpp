#include "rules/features/library_names.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include "catalog/toolkits.h"
#include "frontend/passes/pass.h"

namespace kernfit::rules {
namespace {

using llvm::dyn_cast;

// As the catalog spells it: without inline namespaces or template arguments.
std::string catalog_name(const clang::NamedDecl& decl) {
  std::string name = decl.getNameAsString();
  for (const clang::DeclContext* outer = decl.getDeclContext(); outer; outer = outer->getParent())
    if (const auto* named = dyn_cast<clang::NamedDecl>(outer);
        named && !outer->isInlineNamespace() && !outer->isTransparentContext())
      name.insert(0, named->getNameAsString() + "::");
  // Cooperative groups keeps its version in a namespace that it then opens with a using-directive.
  if (const size_t at = name.find("::__v1"); at != std::string::npos) name.erase(at, 6);
  return name;
}

// The form that builtin/legacy.h marks, such as "texture"; empty if none.
std::string form_of(const clang::NamedDecl& decl) {
  for (const auto* mark : decl.specific_attrs<clang::AnnotateAttr>())
    if (llvm::StringRef form = mark->getAnnotation(); form.consume_front("form:")) return form.str();
  return "";
}

std::vector<std::string> arguments_of(const clang::NamedDecl& decl) {
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&decl))
    return frontend::parameter_types(*function);
  std::vector<std::string> types;
  if (const auto* made = dyn_cast<clang::ClassTemplateSpecializationDecl>(&decl))
    for (const clang::TemplateArgument& argument : made->getTemplateArgs().asArray())
      if (argument.getKind() == clang::TemplateArgument::Type)
        types.push_back(argument.getAsType().getAsString(decl.getASTContext().getPrintingPolicy()));
  return types;
}

// `using namespace nvcuda` fails with nvcuda::wmma, unless another header has opened that namespace too.
bool holds_only_wmma(const clang::NamedDecl& decl) {
  const auto* space = dyn_cast<clang::NamespaceDecl>(&decl);
  return space && space->getName() == "nvcuda" &&
         space->lookup(&decl.getASTContext().Idents.get("experimental")).empty();
}

}  // namespace

catalog::Version LibraryNames::toolkit() const {
  return toolkit_.value_or(catalog::all_toolkits().back().version);
}

Limits LibraryNames::of(llvm::StringRef name, llvm::ArrayRef<std::string> arguments) const {
  Limits limits{catalog::find_feature(name, arguments, toolkit()),
                toolkit_ ? catalog::find_api(name) : std::nullopt};
  if (limits.api && limits.api->in(*toolkit_)) limits.api.reset();
  return limits;
}

const Limits& LibraryNames::of(const clang::NamedDecl& decl) {
  if (const auto found = known_.find(&decl); found != known_.end()) return *found->second;
  Limits limits;
  if (!decl.isInStdNamespace()) {
    const std::string name = holds_only_wmma(decl) ? "nvcuda::wmma" : catalog_name(decl);
    limits = of(name, arguments_of(decl));
    if (const std::string form = form_of(decl); !form.empty() && !limits.api)
      limits.api = of(llvm::StringRef(name).split("_v").first.str() + "(" + form + ")").api;
    if (limits.api && frontend::is_stand_in(decl.getLocation(), decl.getASTContext().getSourceManager()))
      limits.api.reset();
    const auto* outer = dyn_cast<clang::NamespaceDecl>(decl.getDeclContext()->getEnclosingNamespaceContext());
    if (outer && !holds_only_wmma(*outer)) {
      const Limits& around = of(*outer);
      if (!limits.feature) limits.feature = around.feature;
      if (!limits.api) limits.api = around.api;
    }
  }
  return *(known_[&decl] = std::make_unique<Limits>(std::move(limits)));
}

}  // namespace kernfit::rules
