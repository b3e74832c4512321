#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/Expr.h>
#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/cures.h"
#include "embedded/edits.h"
#include "embedded/opencl.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral kLenient = "some compilers do without the pragma, but OpenCL requires it";

clang::QualType element_of(clang::QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector != nullptr ? vector->getElementType() : type;
}

// Empty where the function is part of the language in this version.
std::string atomics_extension(const clang::ASTContext& ast, const clang::FunctionDecl& function,
                              int version) {
  StringRef operation = function.getName();
  if (!operation.consume_front("atom_") || function.getNumParams() == 0) return "";
  const clang::QualType target = function.getParamDecl(0)->getType()->getPointeeType();
  if (target.isNull()) return "";
  const char* set = llvm::is_contained({"min", "max", "and", "or", "xor"}, operation) ? "extended" : "base";
  if (ast.getTypeSize(target) == 64) return formatted("cl_khr_int64_{0}_atomics", set);
  const char* space = target.getAddressSpace() == clang::LangAS::opencl_local ? "local" : "global";
  return version == 100 ? formatted("cl_khr_{0}_int32_{1}_atomics", space, set) : "";
}

// Why double needs its pragma; empty if it does not.
std::string fp64_reason(const catalog::Platform& platform, int version) {
  if (any_lacks_fp64(platform)) return "";
  if (version < 120) return "double is an extension before OpenCL C 1.2";
  const auto card = llvm::find_if(platform.gpus, frontend::has_only_opencl_1_1);
  return card == platform.gpus.end()
             ? ""
             : catalog::describe(*card) + " has OpenCL 1.1, where double is an extension";
}

class UseFinder : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  UseFinder(const Context& context, int version, llvm::ArrayRef<frontend::ExtensionPragma> pragmas)
      : parsed_(context.parsed),
        version_(version),
        pragmas_(pragmas),
        fp64_reason_(fp64_reason(context.platform, version)) {}

  bool VisitTypeLoc(clang::TypeLoc type) override {
    const clang::SourceLocation at = type.getBeginLoc();
    if (!fp64_reason_.empty() && element_of(type.getType())->isDoubleType() && !enabled("cl_amd_fp64", at))
      use("cl_khr_fp64", "double", fp64_reason_, at);
    return true;
  }

  bool VisitVarDecl(const clang::VarDecl* variable) override {
    if (variable->getType()->isVectorType() && element_of(variable->getType())->isHalfType())
      use("cl_khr_fp16", "a vector of half", kLenient, variable->getTypeSpecStartLoc());
    return true;
  }

  bool VisitCallExpr(const clang::CallExpr* call) override {
    const clang::FunctionDecl* function = call->getDirectCallee();
    if (function == nullptr || !function->isImplicit() || function->getIdentifier() == nullptr) return true;
    const StringRef name = function->getName();
    if (const std::string extension = atomics_extension(parsed_.ast, *function, version_); !extension.empty())
      use(extension, name, kLenient, call->getBeginLoc());
    if (version_ < 200 && name.starts_with("write_image") && call->getArg(0)->getType()->isOCLImage3dWOType())
      use("cl_khr_3d_image_writes", "writing to a 3D image", kLenient, call->getBeginLoc());
    return true;
  }

  std::vector<ExtensionUse> uses;

 private:
  bool enabled(StringRef extension, clang::SourceLocation at) const {
    const clang::SourceManager& sources = parsed_.ast.getSourceManager();
    bool state = false;
    for (const frontend::ExtensionPragma& pragma : pragmas_)
      if ((pragma.extension == extension || (pragma.extension == "all" && !pragma.enable)) &&
          sources.isBeforeInTranslationUnit(sources.getExpansionLoc(pragma.at), sources.getExpansionLoc(at)))
        state = pragma.enable;
    return state;
  }

  void use(StringRef extension, StringRef what, StringRef reason, clang::SourceLocation at) {
    if (!parsed_.in_project(at) || enabled(extension, at) ||
        llvm::any_of(uses, [&](const ExtensionUse& earlier) { return earlier.extension == extension; }))
      return;
    uses.push_back(
        {extension.str(), what.str(), reason.str(), parsed_.locate(at), enabling_edit(parsed_, extension)});
  }

  const frontend::Parsed& parsed_;
  int version_;
  llvm::ArrayRef<frontend::ExtensionPragma> pragmas_;
  std::string fp64_reason_;
};

std::string pragma_for(StringRef extension) {
  return formatted("#pragma OPENCL EXTENSION {0} : enable", extension);
}

report::Finding finding_for(const ExtensionUse& use) {
  if (use.extension == "all")
    return {
        .rule = report::Rule::opencl_extension_off,
        .message = "`all : enable` enables nothing",
        .where = use.where,
        .notes =
            {{"OpenCL makes it an error, and many compilers only warn and ignore it: name each extension"}},
        .severity = report::Severity::warning};
  report::Finding finding{report::Rule::opencl_extension_off,
                          formatted("{0} needs {1}, which is not enabled", use.what, use.extension),
                          use.where, "first needed here"};
  if (!use.reason.empty()) finding.notes.push_back({use.reason});
  if (use.reason == kLenient) finding.severity = report::Severity::warning;
  if (use.extension == "cl_khr_fp16")
    finding.notes.push_back(
        {"on a device without that extension, use vload_half and vstore_half and compute in float"});
  if (use.pragma) finding.fix = {report::Safety::safe, "", pragma_for(use.extension), {*use.pragma}};
  return finding;
}

report::Finding finding_for(const VersionNeed& need, StringRef standard) {
  const auto& [needed, errors] = need;
  const frontend::OpenclError& first = errors.front();
  const std::string version = formatted("{0}.{1}", needed / 100, needed / 10 % 10);
  const bool is_name = first.kind == frontend::OpenclError::Kind::unknown_name ||
                       first.kind == frontend::OpenclError::Kind::unknown_type;
  report::Finding finding{
      report::Rule::opencl_extension_off,
      formatted("{0} needs OpenCL C {1}", is_name ? "'" + first.name + "'" : "this", version), first.where,
      is_name ? "" : first.message};
  if (errors.size() > 1)
    finding.notes.push_back({"so does the code at " + base::counted(errors.size() - 1, "more place")});
  if (StringRef(first.message).contains("changes address space of"))
    finding.notes.push_back({"for every device, " + catalog::cures_for("kernel-address-space").front()});
  finding.notes.push_back({standard.empty()
                               ? "without -cl-std, OpenCL promises only version 1.2 of the language"
                               : "the program is built with -cl-std=" + standard.str()});
  finding.notes.push_back(
      {formatted("pass -cl-std=CL{0} to clBuildProgram{1}", version,
                 needed >= 200 ? ", or -cl-std=CL3.0 if the device has the feature" : "")});
  return finding;
}

Findings check(const OpenclBuild& build) {
  Findings findings;
  for (const ExtensionUse& use : build.extensions_off) findings.push_back(finding_for(use));
  for (const VersionNeed& need : build.versions_off) findings.push_back(finding_for(need, build.standard));
  return findings;
}

}  // namespace

std::vector<ExtensionUse> unenabled_extensions(const Context& context, int version,
                                               llvm::ArrayRef<frontend::ExtensionPragma> pragmas) {
  UseFinder finder(context, version, pragmas);
  for (const clang::Decl* decl : context.parsed.declarations) finder.TraverseDecl(decl);
  for (const frontend::ExtensionPragma& pragma : pragmas)
    if (pragma.extension == "all" && pragma.enable && context.parsed.in_project(pragma.at))
      finder.uses.push_back({.extension = "all", .where = context.parsed.locate(pragma.at)});
  return std::move(finder.uses);
}

std::optional<report::Edit> enabling_edit(const frontend::Parsed& parsed, StringRef extension) {
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const StringRef text = sources.getBufferData(sources.getMainFileID());
  const report::Edit edit =
      embedded::prepend_directive(text, embedded::opencl::guarded(text, pragma_for(extension), extension));
  const clang::SourceLocation at = sources.getComposedLoc(sources.getMainFileID(), edit.offset);
  return parsed.edit(clang::CharSourceRange::getCharRange(at, at), edit.text);
}

Checks opencl_extension_off() { return {.opencl_build = check}; }

}  // namespace kernfit::rules
