#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/feature_tables.h"
#include "catalog/features.h"
#include "embedded/lexer.h"
#include "frontend/parser/functions.h"
#include "frontend/passes/execution_spaces.h"
#include "frontend/passes/pass.h"
#include "report/rule_ids.h"
#include "rules/checks.h"

namespace kernfit::rules {
namespace {

using frontend::is_missing_header;

constexpr size_t kMostToExamine = 100;

bool is_lone_header(const Context& context) {
  return llvm::StringRef(context.unit.file).ends_with_insensitive(".cuh");
}

report::Finding finding_at(const frontend::Problem& problem, const Context& context, std::string message) {
  report::Finding finding{report::Rule::incomplete_analysis, std::move(message), problem.where};
  if (finding.where.file.empty()) finding.where = {context.unit.file, 1, 1};
  return finding;
}

// No flag brings back what the toolkit has removed.
std::optional<report::Note> removal_note(const std::string& name, const Context& context) {
  const auto api = catalog::find_api(name);
  if (!api || !api->removed || !context.platform.toolkit || *context.platform.toolkit < *api->removed)
    return std::nullopt;
  return report::Note{formatted("CUDA {0} removed `{1}`: replace it, or set CUDA_HOME to an older toolkit",
                                to_string(*api->removed), api->name)};
}

std::optional<report::Note> source_note(llvm::StringRef header) {
  static const catalog::NamePatterns<llvm::StringRef> sources(
      "features/libraries.tsv", [](const catalog::Row& row) { return row["source"]; });
  const auto found = sources.matches(header);
  if (found.empty()) return std::nullopt;
  return report::Note{formatted("'{0}' comes with {1}", header, *found.front())};
}

report::Finding missing_headers(llvm::ArrayRef<frontend::Problem> missing, const Context& context) {
  const frontend::Problem& problem = missing.front();
  report::Finding finding = finding_at(
      problem, context,
      formatted("header '{0}' was not found, so code that needs it is not checked", problem.subject));
  std::vector<std::string> others;
  for (const frontend::Problem& other : missing.drop_front()) others.push_back(other.subject);
  if (!others.empty()) finding.notes.push_back({"also missing here: " + base::join_words(others)});
  const auto removal = removal_note("<" + problem.subject + ">", context);
  if (const auto note = removal ? removal : source_note(problem.subject)) finding.notes.push_back(*note);
  if (removal && others.empty()) return finding;
  finding.notes.push_back(
      {"install or generate the header, or name its folder: kernfit check PATH -- -I DIR, "
       "or -p BUILD_DIR for a compile_commands.json"});
  return finding;
}

report::Finding parse_error(llvm::ArrayRef<frontend::Problem> errors, const Context& context) {
  report::Finding finding =
      finding_at(errors.front(), context, "part of the code could not be read: " + errors.front().message);
  if (errors.size() > 1)
    finding.notes.push_back({base::counted(errors.size() - 1, "more error") + " came after it"});
  if (const auto removal = removal_note(errors.front().subject, context))
    finding.notes.push_back(*removal);
  else if (context.parsed.preprocessor.isMacroDefined("__KERNFIT_BUILTIN_TOOLKIT") &&
           frontend::has_toolkit_spelling(errors.front().subject))
    finding.notes.push_back(
        {"no CUDA toolkit is in use, and the built-in declarations may lack this name: install one, or set "
         "CUDA_HOME"});
  else if (is_lone_header(context))
    finding.notes.push_back(
        {"this header was read alone, as none of the files checked includes it; check it together with a "
         "file that does, or exclude it"});
  else
    finding.notes.push_back(
        {"if nvcc compiles this file, give kernfit the same flags: kernfit check PATH -- FLAGS, "
         "or -p BUILD_DIR for a compile_commands.json"});
  return finding;
}

report::Finding refusal(const frontend::Problem& problem, const Context& context) {
  report::Finding finding = finding_at(problem, context, "nvcc does not compile this: " + problem.message);
  finding.severity = report::Severity::error;
  return finding;
}

// Whether no header could mend this error: it is one of syntax, the first in its function, and its statement
// names only keywords, members and the function's own variables.
bool is_plain_syntax_error(const frontend::Problem& error, const frontend::Parsed& parsed) {
  if (!llvm::StringRef(error.message).starts_with("expected") || !error.at.isFileID()) return false;
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const auto function = llvm::find_if(parsed.functions, [&](const frontend::Function& candidate) {
    const clang::SourceRange extent = candidate.decl->getBody()->getSourceRange();
    return extent.isValid() && sources.isPointWithin(error.at, extent.getBegin(), extent.getEnd());
  });
  if (function == parsed.functions.end() || function->decl->isInvalidDecl()) return false;
  const auto comes_before = [&](const frontend::Problem& other) {
    return other.at.isValid() && other.at != error.at &&
           sources.isPointWithin(other.at, function->decl->getBeginLoc(), error.at);
  };
  if (llvm::any_of(parsed.problems, comes_before)) return false;

  llvm::StringSet<> known{"threadIdx", "blockIdx", "blockDim", "gridDim"};
  for (const clang::Decl* decl : function->decl->decls())
    if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl)) known.insert(variable->getName());
  const auto [file, offset] = sources.getDecomposedLoc(error.at);
  const llvm::StringRef text = sources.getBufferData(file);
  llvm::StringRef previous;
  return llvm::all_of(
      embedded::code_tokens(text.slice(text.find_last_of(";{}", offset) + 1, text.find(';', offset))),
      [&](const embedded::Token& token) {
        const bool is_member = llvm::is_contained({".", "->"}, std::exchange(previous, token.text));
        return is_member || !(llvm::isAlpha(token.text.front()) || token.text.front() == '_') ||
               known.contains(token.text) ||
               parsed.preprocessor.getIdentifierInfo(token.text)->isKeyword(parsed.ast.getLangOpts());
      });
}

// By its text too, since a kernel whose head cannot be read is not among the functions.
bool is_in_device_code(const frontend::Problem& error, const frontend::Parsed& parsed) {
  if (is_missing_header(error) || frontend::is_nvcc_error(error) || !parsed.in_project(error.at))
    return false;
  const clang::SourceManager& sources = parsed.ast.getSourceManager();
  const clang::SourceLocation at = sources.getExpansionLoc(error.at);
  const auto [file, offset] = sources.getDecomposedLoc(at);
  const llvm::StringRef text = sources.getBufferData(file);
  const llvm::StringRef head =
      text.slice(text.find_last_of(";{}", offset) + 1, text.find_first_of(";{", offset));
  return head.contains("__global__") || head.contains("__device__") ||
         llvm::any_of(parsed.functions, [&](const frontend::Function& function) {
           const clang::CharSourceRange extent = sources.getExpansionRange(function.decl->getSourceRange());
           return function.device && extent.isValid() &&
                  sources.isPointWithin(at, extent.getBegin(), extent.getEnd());
         });
}

// So that silencing one cause hides no other, the next ones are reported too. Each is shown only if the one
// before it is not; see check/causes.h.
void add_later_causes(llvm::ArrayRef<frontend::Problem> problems, const Context& context,
                      Findings& findings) {
  constexpr size_t kMostCauses = 10;
  const frontend::Parsed& parsed = context.parsed;
  llvm::StringSet<> subjects;
  std::set<const clang::FunctionDecl*> functions;
  for (const frontend::Problem& problem : problems) {
    const auto around = llvm::find_if(parsed.functions, std::bind_front(frontend::is_in_body, problem.at));
    const bool is_new_subject = subjects.insert(problem.subject).second || problem.subject.empty();
    const bool is_new_place = is_missing_header(problem) ||
                              (around != parsed.functions.end() && functions.insert(around->decl).second);
    if (&problem == problems.begin() || !is_new_subject || !is_new_place || frontend::is_nvcc_error(problem))
      continue;
    report::Finding finding =
        is_missing_header(problem) ? missing_headers(problem, context) : parse_error(problem, context);
    finding.notes.push_back({"it comes after this, which is silenced", findings.back().where});
    findings.push_back(std::move(finding));
    if (subjects.size() > kMostCauses) break;
  }
}

// Errors that follow a missing header or another error mostly follow from it, so only causes are reported.
Findings check(const Context& context) {
  // A header of declarations that only host code includes need not stand alone, and has nothing to check.
  if (is_lone_header(context) && context.parsed.functions.empty() &&
      llvm::none_of(context.parsed.problems, is_missing_header))
    return {};
  Findings findings;
  std::map<std::string, std::vector<frontend::Problem>> missing_by_includer;
  for (const frontend::Problem& problem : context.parsed.problems)
    if (is_missing_header(problem)) missing_by_includer[problem.where.file].push_back(problem);
  for (const auto& [includer, missing] : missing_by_includer) {
    findings.push_back(missing_headers(missing, context));
    add_later_causes(missing, context, findings);
  }
  const llvm::ArrayRef<frontend::Problem> problems = context.parsed.problems;
  if (!findings.empty()) {
    const auto examined = problems.take_front(kMostToExamine);
    const auto* error = llvm::find_if(
        examined, [&](const auto& problem) { return is_plain_syntax_error(problem, context.parsed); });
    const auto* in_kernel = llvm::find_if(
        examined, [&](const auto& problem) { return is_in_device_code(problem, context.parsed); });
    if (error != examined.end()) {
      findings.push_back(parse_error(*error, context));
    } else if (in_kernel != examined.end()) {
      // It is shown only if the missing header is not; see check/causes.h.
      report::Finding finding = parse_error(*in_kernel, context);
      finding.notes = {{"it may follow from this missing header", findings.front().where}};
      findings.push_back(std::move(finding));
    }
  } else if (!llvm::all_of(problems, frontend::is_nvcc_error)) {
    findings.push_back(parse_error(problems, context));
    add_later_causes(problems.take_front(kMostToExamine), context, findings);
  }
  for (const frontend::Problem& problem : llvm::make_filter_range(problems, frontend::is_nvcc_error))
    findings.push_back(refusal(problem, context));
  return findings;
}

}  // namespace

Checks incomplete_analysis() { return {.cuda = check}; }

}  // namespace kernfit::rules
