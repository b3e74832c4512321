// A compiler error is the program's fault only if nothing out of sight could cure it. A .cl file may be one
// piece of a program, and the host may add macros with -D. So an unknown name is an error only where the
// program is known whole, or where the name does not look like a macro and the project defines it nowhere.
// Once something is unknown, later errors may follow from it, and only those that stand by themselves count.

#include <clang/Analysis/CallGraph.h>
#include <clang/Basic/DiagnosticSema.h>
#include <llvm/ADT/SCCIterator.h>
#include <llvm/ADT/StringSet.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/cures.h"
#include "embedded/lexer.h"
#include "embedded/placeholders.h"
#include "report/rule_ids.h"
#include "rules/opencl/opencl.h"

namespace kernfit::rules {
namespace {

using embedded::Extent;
using frontend::OpenclError;
using llvm::StringRef;
using Kind = OpenclError::Kind;

// A text with this many undefined names is a fragment of some program, not a program with typos in it.
constexpr size_t kUndefinedNamesOfFragment = 4;

bool is_vendor_builtin(StringRef name) {
  return llvm::any_of(std::initializer_list<StringRef>{"intel_", "amd_", "arm_", "qcom_", "img_",
                                                       "__builtin_", "__nv", "CLK_"},
                      [&](StringRef prefix) { return name.starts_with(prefix); });
}

class Classifier {
 public:
  explicit Classifier(const OpenclBuild& build) : build_(build) {
    llvm::StringSet<> names;
    for (const OpenclError& error : build.errors) {
      const bool plain_name = error.kind == Kind::unknown_name && !base::looks_like_macro(error.name);
      if (plain_name && catalog::opencl_equivalent(error.name).empty()) names.insert(error.name);
      is_fragment_ |= error.kind == Kind::missing_header ||
                      (build.extent != Extent::whole &&
                       (error.kind == Kind::unknown_type || names.size() >= kUndefinedNamesOfFragment));
    }
    is_fragment_ |= build.extent == Extent::fragment;
  }

  // Whether code or options out of sight may cure this error by themselves.
  bool is_unknown(const OpenclError& error) {
    const bool closed = build_.extent == Extent::whole && build_.options_complete && !is_fragment_;
    if (error.kind == Kind::missing_header || is_vendor_builtin(error.name)) return true;
    if (closed || error.kind == Kind::mixed_precision) return false;
    if (build_.extent == Extent::fragment || error.kind == Kind::error_directive ||
        error.kind == Kind::unknown_type)
      return true;
    if (error.name.empty()) return false;
    if (is_fragment_ || base::looks_like_macro(error.name)) return true;
    const auto [entry, fresh] = elsewhere_.try_emplace(error.name, false);
    if (fresh) entry->second = build_.defined_elsewhere(error.name);
    return entry->second;
  }

 private:
  const OpenclBuild& build_;
  bool is_fragment_ = false;
  llvm::StringMap<bool> elsewhere_;
};

// The row of data/log_answers.tsv for the same error in a driver's build log; empty if there is none.
StringRef kind_in_logs(const OpenclError& error) {
  namespace diag = clang::diag;
  const StringRef message = error.message;
  if (message.contains("changes address space of"))
    return message.starts_with("passing '__generic") ? "kernel-generic-pointer" : "kernel-address-space";
  if (error.id == diag::err_opencl_function_variable || error.id == diag::err_opencl_addrspace_scope)
    return message.contains("local address space") ? "kernel-local-scope" : "";
  return error.id == diag::err_opencl_global_invalid_addr_space && message.contains("reside in constant")
             ? "kernel-program-scope"
             : "";
}

// An option that is cut short, or ends in a placeholder, is no evidence.
std::optional<report::Finding> invalid_standard(const OpenclBuild& build) {
  const StringRef standard = build.standard;
  if (standard.empty() || standard.starts_with("CLC++") ||
      llvm::is_contained({"CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1"}, standard))
    return std::nullopt;
  StringRef number = standard;
  number.consume_front_insensitive("CL");
  if (!build.options_complete && (number.size() < 2 || !catalog::parse_version(number))) return std::nullopt;
  const int meant = number.starts_with("2") ? 200 : frontend::opencl_version("CL" + number.str());
  return report::Finding{
      .rule = report::Rule::opencl_build_error,
      .message =
          formatted("the program is built with -cl-std={0}, which is no version of OpenCL C", standard),
      .notes = {{formatted("write -cl-std=CL{0}.{1}; the values are CL1.1, CL1.2, CL2.0, CL3.0 and CL3.1",
                           meant / 100, meant / 10 % 10)}}};
}

report::Finding build_error(const OpenclError& error) {
  report::Finding finding{report::Rule::opencl_build_error, "the kernel does not compile: " + error.message,
                          error.where};
  if (error.kind == Kind::mixed_precision) {
    finding.label = "float and double meet here";
    finding.notes.push_back(
        {"OpenCL C does not choose between them; only a device without double lets this pass"});
  }
  if (const std::string note = catalog::opencl_equivalent(error.name); !note.empty())
    finding.notes.push_back({note});
  if (const StringRef cure = catalog::opencl_builtin_cure(error.name); !cure.empty())
    finding.notes.push_back({cure.str()});
  if (const StringRef cure = catalog::opencl_call_cure(error.message);
      !cure.empty() && error.kind != Kind::mixed_precision)
    finding.notes.push_back({cure.str()});
  if (const StringRef kind = kind_in_logs(error); !kind.empty())
    for (std::string& cure : catalog::cures_for(kind)) finding.notes.push_back({std::move(cure)});
  finding.fix = error.fix;
  return finding;
}

report::Finding incomplete(const OpenclError& error, const OpenclBuild& build) {
  report::Finding finding{report::Rule::incomplete_analysis, "", error.where};
  std::string cure =
      "pass the options that the host builds it with: kernfit check PATH -- -D NAME=VALUE -I DIR";
  if (error.kind == Kind::missing_header && !error.name.empty() &&
      !StringRef(error.name).contains(embedded::kUnknownName)) {
    finding.message =
        formatted("header '{0}' was not found, so code that needs it is not checked", error.name);
  } else if (build.extent == Extent::fragment) {
    finding.message = "this is only part of an OpenCL program, so it is checked only as far as it is known";
    cure = "to check all of it, save the text that the host builds as a .cl file";
  } else if (!error.name.empty() && error.kind != Kind::error_directive) {
    finding.message =
        formatted("'{0}' is not defined here, so code that needs it is not checked", error.name);
  } else {
    finding.message = "part of the code could not be read: " + error.message;
  }
  finding.notes.push_back({cure});
  return finding;
}

Findings check(const OpenclBuild& build) {
  Classifier classifier(build);
  Findings findings;
  if (auto finding = invalid_standard(build)) findings.push_back(std::move(*finding));
  const OpenclError* first_unknown = nullptr;
  bool after_fatal = false;  // an earlier error may have caused those that follow
  const OpenclError* last = nullptr;
  llvm::StringSet<> names;
  for (const OpenclError& error : build.errors) {
    const bool stands_alone = error.kind == Kind::mixed_precision;
    const bool repeats =
        last != nullptr && last->where.line == error.where.line && last->where.file == error.where.file;
    if (after_fatal && !stands_alone && error.kind != Kind::unknown_name) continue;
    const bool seen = error.kind == Kind::unknown_name && !names.insert(error.name).second;
    if (classifier.is_unknown(error)) {
      if (first_unknown == nullptr) first_unknown = &error;
      // A value that is unknown leaves the code around it as it is.
      after_fatal |= error.kind != Kind::unknown_name || !error.is_value;
    } else if (stands_alone || (!repeats && !seen && !after_fatal)) {
      findings.push_back(build_error(error));
      after_fatal |= error.kind == Kind::syntax || error.kind == Kind::unknown_type;
    }
    last = &error;
  }
  if (first_unknown != nullptr) findings.push_back(incomplete(*first_unknown, build));
  return findings;
}

// The specification forbids recursion, which Clang's front end does not look for.
Findings check_recursion(const Context& context) {
  clang::CallGraph graph;
  for (const frontend::Function& function : context.parsed.functions)
    graph.addToCallGraph(const_cast<clang::FunctionDecl*>(function.decl));
  Findings findings;
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    const clang::FunctionDecl* function = cycle.hasCycle() ? cycle->back()->getDefinition() : nullptr;
    if (function == nullptr) continue;
    findings.push_back({.rule = report::Rule::opencl_build_error,
                        .message = formatted("'{0}' is recursive, which OpenCL C does not allow",
                                             function->getNameAsString()),
                        .where = context.parsed.locate(function->getLocation()),
                        .notes = {{"some drivers take it, and others refuse it or crash: write a loop, with "
                                   "a stack of its own if need be"}},
                        .severity = report::Severity::warning});
  }
  return findings;
}

}  // namespace

Checks opencl_build_error() { return {.opencl = check_recursion, .opencl_build = check}; }

}  // namespace kernfit::rules
