#include "rules/porting/removed_behaviour.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "analysis/syntax.h"
#include "base/error.h"
#include "catalog/cures.h"
#include "report/rule_ids.h"
#include "rules/porting/source_text.h"

namespace kernfit::rules {
namespace {

using llvm::StringRef;
using report::Rule;

bool has_toolkit(const Context& context, int major) {
  return context.platform.toolkit >= catalog::Version{major, 0};
}

void each_name(
    const Context& context,
    llvm::function_ref<void(const frontend::Function&, const clang::DeclRefExpr&, const clang::FunctionDecl&)>
        visit) {
  for (const frontend::Function& function : context.parsed.functions)
    if (!function.decl->isDependentContext())
      analysis::walk(function.decl->getBody(), [&](const clang::Stmt& stmt) {
        if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&stmt))
          if (const auto* named = llvm::dyn_cast<clang::FunctionDecl>(name->getDecl()))
            visit(function, *name, *named);
        return true;
      });
}

bool has_narrow_address(const clang::GCCAsmStmt& assembly) {
  const std::string text = assembly.getAsmString();
  return llvm::any_of(llvm::split(text, ';'), [&](StringRef instruction) {
    StringRef address = instruction.split('[').second.ltrim();
    unsigned operand = 0;
    if (!instruction.contains(".global") || instruction.contains(".shared") || !address.consume_front("%") ||
        address.consumeInteger(10, operand))
      return false;
    operand -= assembly.getNumOutputs();
    return operand < assembly.getNumInputs() && assembly.getInputConstraint(operand) == "r";
  });
}

bool is_mentioned(const Context& context, StringRef name) {
  const clang::IdentifierTable& names = context.parsed.ast.Idents;
  return names.find(name) != names.end();
}

}  // namespace

Findings device_side_waits(const Context& context) {
  Findings findings;
  if (!has_toolkit(context, 12) || !is_mentioned(context, "cudaDeviceSynchronize")) return findings;
  // The old model of dynamic parallelism is still to be had below sm_90.
  if (context.pass && context.pass->capability < 90 &&
      llvm::any_of(
          context.unit.flags.macros,
          [](StringRef macro) { return macro.starts_with("-DCUDA_FORCE_CDP1_IF_SUPPORTED"); }))
    return findings;
  each_name(context, [&](const frontend::Function& function, const clang::DeclRefExpr& name,
                         const clang::FunctionDecl& named) {
    if (function.device && !function.host && named.getIdentifier() &&
        named.getName() == "cudaDeviceSynchronize" && !context.parsed.in_project(named.getLocation()))
      findings.push_back(
          {Rule::removed_api,
           formatted(
               "`cudaDeviceSynchronize` in device code was removed in CUDA 12.0, and the toolkit is {0}",
               to_string(context.platform.toolkit.value())),
           context.parsed.locate(name.getSourceRange()),
           "",
           {{"move the work that follows it into a kernel of its own, and launch that into the stream "
             "cudaStreamTailLaunch, "
             "which starts when this kernel and its children have ended"},
            {"if no work follows it, delete it: a kernel is not complete until its children are"}}});
  });
  return findings;
}

Findings own_dispatch_on_type(const Context& context) {
  Findings findings;
  if (!is_mentioned(context, "DeprecatedTypeProperties")) return findings;
  each_name(context, [&](const frontend::Function&, const clang::DeclRefExpr& name,
                         const clang::FunctionDecl& named) {
    const clang::SourceLocation written =
        context.parsed.ast.getSourceManager().getSpellingLoc(name.getLocation());
    if (!findings.empty() || !named.getIdentifier() || named.getName() != "scalar_type" ||
        named.getNumParams() != 1 || !named.getParamDecl(0)->getType()->isReferenceType() ||
        context.parsed.in_project(named.getLocation()) || !context.parsed.in_project(written))
      return;
    findings.push_back({Rule::removed_api,
                        "`detail::scalar_type(Tensor::type())` was removed in PyTorch 2.6",
                        context.parsed.locate(name.getLocation()),
                        "",
                        {{"wherever this dispatch is used, pass x.scalar_type() in place of x.type()"}}});
  });
  return findings;
}

Findings kernel_templates_of_other_files(const Context& context) {
  Findings findings;
  if (!has_toolkit(context, 13) || context.unit.flags.relocatable || !context.parsed.problems.empty())
    return findings;
  each_name(context, [&](const frontend::Function&, const clang::DeclRefExpr& name,
                         const clang::FunctionDecl& named) {
    if (!named.getPrimaryTemplate() || !frontend::is_kernel(named) || name.isNonOdrUse() ||
        named.isDefined() || !context.parsed.in_project(named.getLocation()))
      return;
    const clang::FunctionDecl* pattern = named.getTemplateInstantiationPattern();
    if (pattern && pattern->isDefined() &&
        named.getTemplateSpecializationKind() != clang::TSK_ExplicitInstantiationDeclaration)
      return;
    findings.push_back(
        {Rule::removed_api,
         formatted("since CUDA 13.0 the kernel template `{0}` links only in the file that defines it",
                   named.getName()),
         context.parsed.locate(name.getLocation()),
         "",
         {{"give nvcc -static-global-template-stub=false for both files, or move the definition into the "
           "header"}}});
  });
  return findings;
}

Findings narrow_addresses(const Context& context) {
  Findings findings;
  if (!has_toolkit(context, 13)) return findings;
  for (const frontend::Function& function : context.parsed.functions)
    if (function.device && !function.decl->isDependentContext())
      analysis::walk(function.decl->getBody(), [&](const clang::Stmt& stmt) {
        if (const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(&stmt);
            assembly && has_narrow_address(*assembly))
          findings.push_back(
              {Rule::removed_api,
               "this PTX uses a 32-bit address of global memory, which the toolkit no longer supports",
               context.parsed.locate(assembly->getAsmLoc()),
               "",
               {{"pass the pointer itself, with the constraint \"l\""}}});
        return true;
      });
  return findings;
}

Findings missing_includes(const Context& context) {
  Findings findings;
  const clang::SourceManager& sources = context.parsed.ast.getSourceManager();
  if (llvm::any_of(context.parsed.problems, frontend::is_missing_header)) return findings;
  std::set<std::pair<clang::FileID, std::string>> reported;
  for (const frontend::Problem& problem : context.parsed.problems) {
    const clang::SourceLocation at = sources.getSpellingLoc(problem.at);
    const auto [file, offset] = sources.getDecomposedLoc(at);
    const bool is_only_declared = StringRef(problem.message).contains("undefined template");
    const auto stamp = context.parsed.in_project(at)
                           ? context.parsed.edit(clang::CharSourceRange::getCharRange(at, at), "")
                           : std::nullopt;
    if (!stamp || (!StringRef(problem.message).starts_with("no ") &&
                   !StringRef(problem.message).contains("undeclared") &&
                   !StringRef(problem.message).starts_with("unknown type") && !is_only_declared))
      continue;
    const StringRef text = sources.getBufferData(file);
    const StringRef word = text.substr(offset).take_while(base::is_word_byte);
    std::string name = word.str();
    for (const StringRef space : {"thrust::", "std::"})
      if (text.take_front(offset).ends_with(space) && !text.take_front(offset).ends_with("cuda::std::"))
        name.insert(0, space);
    // The error stands at the variable, and speaks of 'std::basic_string<char>'.
    if (StringRef type = problem.subject; is_only_declared && type.consume_front("std::")) {
      type.consume_front("basic_");
      name = "std::" + type.split('<').first.str();
    }
    const std::string header = "<" + catalog::header_declaring(name).str() + ">";
    if (header == "<>" || !(is_only_declared || StringRef(problem.message).contains(word)) ||
        text.contains(header) || !reported.emplace(file, header).second)
      continue;
    const SourceText source(stamp->file, text.str());
    report::Edit edit = source.include_before(source.token_at(offset), header);
    edit.file_hash = stamp->file_hash;
    findings.push_back(
        {.rule = Rule::removed_api,
         .message = formatted("`{0}` needs {1}, which neither this file nor a header before it includes",
                              name, header),
         .where = context.parsed.locate(at),
         .fix = report::Fix{report::Safety::safe, "", "#include " + header, {edit}}});
  }
  return findings;
}

}  // namespace kernfit::rules
