// As in C99, `inline` alone gives a body for inlining and no function to call. The program links only if the
// driver's compiler inlines every call.

#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>

#include "base/error.h"
#include "base/text.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

bool may_stay_undefined(const clang::FunctionDecl& function) {
  return function.isInlineSpecified() && function.isExternallyVisible() && function.isReferenced() &&
         !function.hasAttr<clang::AlwaysInlineAttr>() && !function.hasAttr<clang::DeviceKernelAttr>() &&
         !function.isInlineDefinitionExternallyVisible();
}

// A header's other includers are not seen, and OpenCL C has static functions only from 1.2.
std::optional<report::Fix> make_static(llvm::ArrayRef<const clang::FunctionDecl*> functions,
                                       const Context& context) {
  if (frontend::opencl_version(context.unit.flags.standard) < 120) return std::nullopt;
  const frontend::Parsed& parsed = context.parsed;
  report::Fix fix{.safety = report::Safety::likely, .description = "write static inline"};
  fix.assumption = "no program declares them extern, or is built as OpenCL C 1.1";
  for (const clang::FunctionDecl* function : functions)
    for (const clang::FunctionDecl* declaration : function->redecls()) {
      const clang::SourceLocation at = declaration->getBeginLoc();
      const auto edit = parsed.edit(clang::CharSourceRange::getCharRange(at, at), "static ");
      if (!edit || at.isMacroID()) return std::nullopt;
      fix.edits.push_back(*edit);
    }
  return fix;
}

Findings check(const Context& context) {
  // NVIDIA's compiler, and C++ for OpenCL, keep such a function.
  const std::string vendor = frontend::opencl_vendor(context.platform.gpus);
  if (vendor == "NVIDIA" || llvm::StringRef(context.unit.flags.standard).contains("++")) return {};
  std::map<std::string, std::vector<const clang::FunctionDecl*>> by_file;
  for (const frontend::Function& function : context.parsed.functions)
    if (may_stay_undefined(*function.decl))
      by_file[context.parsed.locate(function.decl->getLocation()).file].push_back(function.decl);

  Findings findings;
  for (const auto& [file, functions] : by_file) {
    report::Finding& finding = findings.emplace_back(report::Finding{
        report::Rule::opencl_inline_not_static,
        formatted("'{0}' is inline and not static, so a call that is not inlined finds no function",
                  functions[0]->getName()),
        context.parsed.locate(functions[0]->getLocation())});
    if (functions.size() > 1)
      finding.notes.push_back({"the same holds for " + base::counted(functions.size() - 1, "more function")});
    finding.notes.push_back({"some drivers then fail to link the program: declare it static inline"});
    finding.fix = make_static(functions, context);
  }
  return findings;
}

}  // namespace

Checks opencl_inline_not_static() { return {.opencl = check}; }

}  // namespace kernfit::rules
