#include "frontend/parser/problems.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Preprocessor.h>

#include "base/text.h"

namespace kernfit::frontend {
namespace {

namespace diag = clang::diag;

constexpr size_t kMaxProblems = 1000;

// Clang recovers from each of these with the AST that nvcc would build.
bool nvcc_accepts(unsigned id) {
  switch (id) {
    // Inline PTX is checked as if it were the host's assembly language.
    case diag::err_asm_invalid_output_constraint:
    case diag::err_asm_invalid_input_constraint:
    case diag::err_asm_invalid_output_size:
    case diag::err_asm_invalid_input_size:
    case diag::err_asm_invalid_escape:
    case diag::err_asm_unknown_register_name:
    case diag::err_invalid_asm_value_for_constraint:
    // It only warns of a misplaced or meaningless `#pragma unroll`.
    case diag::err_pragma_loop_precedes_nonloop:
    case diag::err_pragma_loop_invalid_argument_type:
    case diag::err_pragma_loop_compatibility:
    case diag::err_requires_positive_value:
    // And of these.
    case diag::err_friend_decl_with_def_arg_must_be_def:
    case diag::err_integer_literal_too_large:
    case diag::err_variable_object_no_init:
      return true;
    default:
      return false;
  }
}

// nvcc takes `asm("..." :: "r"(a) "l"(b))`. Clang drops that statement and nothing else.
bool is_asm_operand_without_comma(const clang::Diagnostic& diagnostic) {
  if (diagnostic.getID() != diag::err_expected) return false;
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(diagnostic.getLocation());
  const llvm::StringRef text = sources.getBufferData(file);
  const llvm::StringRef operand = text.substr(offset, 8);
  return text.take_front(offset).rtrim().ends_with(")") && operand.starts_with("\"") &&
         operand.contains("\"(");
}

// GCC only warns of `int a[] = {x}` for a floating-point x, unless that is a constant.
bool is_narrowed_variable(const clang::Diagnostic& diagnostic) {
  if (diagnostic.getID() != diag::ext_init_list_type_narrowing) return false;
  if (diagnostic.getNumRanges() == 0) return true;
  const clang::CharSourceRange value = diagnostic.getRange(0);
  const char first = *diagnostic.getSourceManager().getCharacterData(value.getBegin());
  return value.getBegin() != value.getEnd() || (!llvm::isDigit(first) && first != '.');
}

// nvcc ignores `__restrict__` before the name of a typedef, though not before `int`.
bool is_restrict_before_typedef(const clang::Diagnostic& diagnostic) {
  if (diagnostic.getID() != diag::err_typecheck_invalid_restrict_not_pointer) return false;
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  const auto [file, offset] = sources.getDecomposedExpansionLoc(diagnostic.getLocation());
  const llvm::StringRef next =
      sources.getBufferData(file).substr(offset).drop_while(base::is_word_byte).ltrim();
  return !llvm::is_contained({"char", "short", "int", "long", "unsigned", "float", "double", "bool", "void"},
                             next.take_while(base::is_word_byte));
}

// nvcc takes `typename A<T>::B<int>`. A call without `template` is for template_keywords.h to mend, as Clang
// may drop it.
bool is_type_without_template(const clang::Diagnostic& diagnostic) {
  if (diagnostic.getID() != diag::err_missing_dependent_template_keyword) return false;
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(diagnostic.getLocation());
  const llvm::StringRef rest = sources.getBufferData(file).substr(offset);
  const size_t end = rest.find_first_of("(;{");
  return !rest.substr(end).starts_with("(") || !rest.take_front(end).rtrim().ends_with(">");
}

// nvcc takes `main() {...}` without its `int`.
bool is_main_without_type(const clang::Diagnostic& diagnostic) {
  if (diagnostic.getID() != diag::err_missing_type_specifier) return false;
  const llvm::StringRef rest = diagnostic.getSourceManager().getCharacterData(diagnostic.getLocation());
  return rest.take_while(base::is_word_byte) == "main";
}

// For `pair = {}` nvcc prefers __half2's move assignment. And __rdtsc is built into Clang, but not into GCC.
bool is_clang_strictness(unsigned id, llvm::StringRef message, llvm::StringRef subject) {
  if (id == diag::err_ovl_ambiguous_oper_binary) return subject == "=" && message.ends_with("and 'void')");
  return subject == "__rdtsc" && (id == diag::err_static_non_static || id == diag::err_builtin_definition);
}

// Toolkit headers lean on nvcc: they redeclare <cmath> without constexpr, leave out keywords in device code,
// and call its undeclared intrinsics. Eigen 3.4 has `using ::arg` in a template that nvcc never looks into.
bool is_toolkit_quirk(unsigned id, llvm::StringRef subject) {
  return llvm::is_contained<unsigned>(
             {diag::err_constexpr_redecl_mismatch, diag::err_typename_missing,
              diag::err_typename_missing_template, diag::err_missing_dependent_template_keyword},
             id) ||
         (id == diag::err_undeclared_var_use && subject.starts_with("__")) ||
         (id == diag::err_no_member && subject == "arg");
}

// `Sum` or `identity` means something to the catalog only with its namespace, which few messages give.
std::string with_library_namespace(llvm::StringRef subject, const clang::Diagnostic& diagnostic) {
  if (diagnostic.getLocation().isInvalid() || subject.empty()) return subject.str();
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(diagnostic.getLocation());
  const llvm::StringRef text = sources.getBufferData(file);
  for (const llvm::StringRef space : {"thrust::", "cub::"})
    if (text.take_front(offset).ends_with(space) && text.substr(offset).starts_with(subject))
      return (space + subject).str();
  return subject.str();
}

class MissingHeaders : public clang::PPCallbacks {
 public:
  MissingHeaders(clang::Preprocessor& preprocessor, std::vector<Problem>& problems)
      : preprocessor_(preprocessor), problems_(problems) {}

  bool FileNotFound(llvm::StringRef name) override {
    problems_.push_back(
        {diag::err_pp_file_not_found, "'" + name.str() + "' was not found", name.str(), at(name)});
    return true;
  }

 private:
  // The lexer stands just past the directive.
  clang::SourceLocation at(llvm::StringRef name) const {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const clang::SourceLocation after =
        static_cast<clang::Lexer*>(preprocessor_.getCurrentFileLexer())->getSourceLocation();
    const auto [file, offset] = sources.getDecomposedLoc(after);
    const llvm::StringRef before = sources.getBufferData(file).take_front(offset);
    const size_t directive = before.rfind("include");
    if (directive == llvm::StringRef::npos) return after;
    const size_t spelt = before.find(name, directive);
    return sources.getComposedLoc(file, spelt == llvm::StringRef::npos ? directive : spelt);
  }

  clang::Preprocessor& preprocessor_;
  std::vector<Problem>& problems_;
};

}  // namespace

bool is_missing_header(const Problem& problem) { return problem.id == diag::err_pp_file_not_found; }

void ProblemCollector::watch_includes(clang::Preprocessor& preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<MissingHeaders>(preprocessor, problems));
  // Extensions of Clang's, which nvcc or GCC lacks.
  if (preprocessor.getLangOpts().CUDA)
    for (const unsigned id : std::initializer_list<unsigned>{
             diag::ext_return_has_expr, diag::ext_in_class_initializer_float_type_cxx11,
             diag::ext_designated_init_reordered, diag::ext_explicit_specialization_storage_class,
             diag::warn_duplicate_declspec, diag::ext_warn_duplicate_declspec,
             diag::compat_pre_cxx20_implicit_typename, diag::ext_using_enum_declaration,
             diag::ext_defaulted_comparison, diag::ext_operator_overload_static,
             diag::ext_init_list_constant_narrowing, diag::ext_init_list_type_narrowing,
             diag::ext_increment_bool})
      preprocessor.getDiagnostics().setSeverity(id, diag::Severity::Error, {});
}

void ProblemCollector::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                        const clang::Diagnostic& diagnostic) {
  const clang::SourceLocation at = diagnostic.getLocation();
  const bool in_library = at.isValid() && diagnostic.getSourceManager().isInSystemHeader(at);
  if (level == clang::DiagnosticsEngine::Note) {
    // An error inside a library's template belongs to the line of the project that instantiated it.
    if (wants_project_location_ && at.isValid() && !in_library) {
      problems.back().at = at;
      wants_project_location_ = false;
    }
    return;
  }
  wants_project_location_ = false;
  if (level < clang::DiagnosticsEngine::Error || problems.size() >= kMaxProblems) return;
  if (nvcc_accepts(diagnostic.getID()) || is_asm_operand_without_comma(diagnostic) ||
      is_restrict_before_typedef(diagnostic) || is_main_without_type(diagnostic) ||
      is_type_without_template(diagnostic) || is_narrowed_variable(diagnostic))
    return;
  llvm::SmallString<128> message;
  diagnostic.FormatDiagnostic(message);
  if (diagnostic.getID() == diag::err_ms_attributes_not_enabled)
    message = "'__declspec' exists only on Windows; put it under #ifdef _WIN32";
  const llvm::StringRef subject = message.str().split('\'').second.split('\'').first;
  if (subject == "__kernfit_launch") {
    problems.push_back(
        {diagnostic.getID(), "a launch takes <<<grid, block, shared bytes, stream>>>", "", at});
    return;
  }
  if (is_clang_strictness(diagnostic.getID(), message, subject)) return;
  if (in_library && is_toolkit_quirk(diagnostic.getID(), subject)) return;
  problems.push_back(
      {diagnostic.getID(), message.str().str(), with_library_namespace(subject, diagnostic), at});
  wants_project_location_ = in_library;
}

}  // namespace kernfit::frontend
