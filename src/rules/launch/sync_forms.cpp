#include "rules/launch/sync_forms.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include "base/error.h"
#include "rules/launch/lane_masks.h"
#include "rules/uses_analysis.h"

namespace kernfit::rules {
namespace {

using namespace clang;

struct Operation {
  const Stmt* stmt;
  const FunctionDecl* function;
};

SourceLocation reported_at(const Stmt& stmt) {
  const auto* call = dyn_cast<CallExpr>(&stmt);
  return call ? call->getCallee()->IgnoreImplicit()->getExprLoc() : cast<GCCAsmStmt>(stmt).getAsmLoc();
}

Splice replacing(SourceLocation at, size_t length, std::string text, const SourceManager& sources) {
  const auto [file, offset] = sources.getDecomposedSpellingLoc(at);
  return {{file, offset, offset + static_cast<unsigned>(length)}, std::move(text)};
}

std::string sync_name(const CallExpr& call) {
  return formatted("__{0}_sync", call.getDirectCallee()->getName().ltrim('_'));
}

std::optional<Splices> rewritten(const CallExpr& call, llvm::StringRef mask, const ASTContext& ast) {
  const SourceManager& sources = ast.getSourceManager();
  const SourceLocation name = sources.getSpellingLoc(reported_at(call));
  const auto bracket = Lexer::findNextToken(name, sources, ast.getLangOpts());
  if (!bracket || bracket->isNot(tok::l_paren)) return std::nullopt;
  const SourceLocation inside = bracket->getEndLoc();
  return Splices{
      replacing(name, call.getDirectCallee()->getName().size(), sync_name(call), sources),
      replacing(inside, 0, mask.str() + (isWhitespace(*sources.getCharacterData(inside)) ? "," : ", "),
                sources)};
}

// A mask that is no literal becomes one more input.
std::optional<Splices> rewritten(const GCCAsmStmt& assembly, llvm::StringRef mask, const ASTContext& ast) {
  const SourceManager& sources = ast.getSourceManager();
  const auto* text = dyn_cast<StringLiteral>(assembly.getAsmStringExpr());
  if (!text) return std::nullopt;
  Splices splices;
  std::string operand = mask.str();
  if (mask != kFullMask) {
    const SourceLocation close = sources.getSpellingLoc(assembly.getRParenLoc());
    const auto last = Lexer::findPreviousToken(close, sources, ast.getLangOpts(), /*IncludeComments=*/false);
    const auto after_inputs =
        assembly.getNumClobbers() == 0 || assembly.getNumInputs() == 0
            ? last
            : Lexer::findNextToken(
                  sources.getSpellingLoc(assembly.getInputExpr(assembly.getNumInputs() - 1)->getEndLoc()),
                  sources, ast.getLangOpts());
    if (!after_inputs || after_inputs->isNot(tok::r_paren)) return std::nullopt;
    operand = formatted("%{0}", assembly.getNumOutputs() + assembly.getNumInputs());
    splices.push_back(replacing(after_inputs->getEndLoc(), 0,
                                formatted("{0} \"r\"({1})", assembly.getNumInputs() ? "," : " :", mask),
                                sources));
  }
  const auto byte = [&](size_t offset) {
    return text->getLocationOfByte(offset, sources, ast.getLangOpts(), ast.getTargetInfo());
  };
  for (const LegacyInstruction& instruction : legacy_instructions(text->getString())) {
    if (instruction.is_predicated) return std::nullopt;
    splices.push_back(replacing(byte(instruction.after_opcode), 0, ".sync", sources));
    splices.push_back(replacing(byte(instruction.end), 0, ", " + operand, sources));
  }
  return splices;
}

// Instances of a template and uses of a macro share their text, and so need one mask.
LaneMask common_mask(llvm::ArrayRef<Operation> operations, const Context& context) {
  const SourceManager& sources = context.parsed.ast.getSourceManager();
  std::optional<LaneMask> common;
  for (const auto& [stmt, function] : operations) {
    const LaneMask mask = context.index.get<LaneMasks>().at(*stmt, *function);
    const SourceLocation spelt = sources.getSpellingLoc(reported_at(*stmt));
    const bool in_macro = spelt != sources.getFileLoc(reported_at(*stmt));
    // Other files may call a header's function with other lanes.
    const bool is_this_files = mask.text != kFullMask && mask.text.starts_with("0x");
    if ((common && common->text != mask.text) || (in_macro && !mask.needs.splices.empty()) ||
        (is_this_files && !sources.isInMainFile(spelt)))
      return active_mask();
    if (!common) common = mask;
    common->needs.add(mask.needs);
    if (in_macro && mask.text == kFullMask && !sources.isInMainFile(spelt))
      common->needs.assumptions.insert("all lanes of a warp take part wherever the macro is used");
  }
  return *common;
}

}  // namespace

std::vector<std::pair<report::Location, report::Fix>> sync_form_fixes(const Context& context) {
  const frontend::Parsed& parsed = context.parsed;
  llvm::MapVector<SourceLocation, std::vector<Operation>> by_text;
  for (const frontend::Function& function : parsed.functions)
    walk(function.decl->isDependentContext() ? nullptr : function.decl->getBody(), [&](const Stmt& stmt) {
      if (is_legacy_warp_operation(stmt, parsed))
        by_text[parsed.ast.getSourceManager().getSpellingLoc(reported_at(stmt))].push_back(
            {&stmt, function.decl});
      return !isa<LambdaExpr>(stmt);
    });

  std::vector<std::pair<report::Location, report::Fix>> fixes;
  for (const std::vector<Operation>& operations : llvm::make_second_range(by_text)) {
    LaneMask mask = common_mask(operations, context);
    const auto* call = dyn_cast<CallExpr>(operations.front().stmt);
    const auto splices = call ? rewritten(*call, mask.text, parsed.ast)
                              : rewritten(*cast<GCCAsmStmt>(operations.front().stmt), mask.text, parsed.ast);
    if (!splices) continue;
    mask.needs.add({*splices});
    if (const auto fix = mask.needs.fix(call ? formatted("{0}({1}, ...)", sync_name(*call), mask.text)
                                             : "the .sync form, with the mask " + mask.text,
                                        parsed))
      for (const Operation& operation : operations)
        fixes.emplace_back(parsed.locate(reported_at(*operation.stmt)), *fix);
  }
  return fixes;
}

}  // namespace kernfit::rules
