#include "embedded/opencl/stray_directives.h"

#include <llvm/ADT/StringSet.h>

#include "embedded/opencl.h"

namespace kernfit::embedded::opencl {
namespace {

using llvm::ArrayRef;
using llvm::StringRef;

// Up to the last token, so without a comment at the end.
Span span_of(const Syntax& syntax, size_t directive) {
  const size_t start = syntax[directive].offset;
  return {start, syntax[syntax.inside(directive).end - 1].end() - start};
}

bool any_word(const Syntax& syntax, size_t directive, bool (*test)(StringRef)) {
  for (size_t i = directive + 2; i < syntax.inside(directive).end; ++i)
    if (syntax[i].kind == TokenKind::word && test(syntax[i].text)) return true;
  return false;
}

// Macros that only an OpenCL compiler defines. The host's headers have cl_khr_* and CL_VERSION_* too, but
// a test of those is meant for the device all the same.
bool is_device_macro(StringRef name) {
  return name.starts_with("__OPENCL_") || name.starts_with("__opencl_c_") || name.starts_with("cl_khr_") ||
         name.starts_with("cl_amd_") || name.starts_with("cl_intel_") || name.starts_with("cl_nv_");
}

bool names_opencl_compiler(StringRef name) { return name.starts_with("__OPENCL_") || name == "__cplusplus"; }

// Calls `visit` for each token outside the calls' arguments.
template <class Visit>
void for_host_tokens(const Syntax& syntax, ArrayRef<Stringified> calls, const Visit& visit) {
  for (size_t i = 0; i < syntax.size(); ++i) {
    if (!calls.empty() && i >= calls.front().arguments.begin) {
      i = std::max(i, calls.front().arguments.end);
      calls = calls.drop_front();
    }
    visit(i);
  }
}

// The #elif, #else and #endif of the #if at `directive`.
std::vector<Span> companions_of(const Syntax& syntax, size_t directive) {
  std::vector<Span> spans;
  for (size_t i = directive + 1; i <= syntax.endif_of(directive); ++i) {
    const StringRef name = syntax.directive_name(i);
    if (name.starts_with("if")) i = syntax.endif_of(i);
    if (name.starts_with("el") || name == "endif") spans.push_back(span_of(syntax, i));
  }
  return spans;
}

}  // namespace

std::vector<StrayDirective> host_pragmas(const Syntax& syntax, ArrayRef<Stringified> calls) {
  std::vector<StrayDirective> found;
  size_t guarded_until = 0;
  bool is_opencl_c = false;
  for_host_tokens(syntax, calls, [&](size_t i) {
    is_opencl_c |= syntax[i].is_any({"__kernel", "void"}) && kernel_at(syntax.text(), syntax[i].offset);
    if (syntax.endif_of(i) != Syntax::kNone &&
        (any_word(syntax, i, names_opencl_compiler) || syntax[i + 2].is("0")))
      guarded_until = std::max(guarded_until, syntax.endif_of(i));
    if (i >= guarded_until && syntax.directive_name(i) == "pragma" && syntax[i + 2].is("OPENCL"))
      found.push_back({span_of(syntax, i)});
  });
  return is_opencl_c ? std::vector<StrayDirective>() : found;
}

std::vector<StrayDirective> stringified_directives(const Syntax& syntax, ArrayRef<Stringified> calls) {
  if (calls.empty()) return {};
  llvm::StringSet<> host_words;
  for_host_tokens(syntax, calls, [&](size_t i) { host_words.insert(syntax[i].text); });

  std::vector<StrayDirective> found;
  for (const Stringified& call : calls) {
    llvm::StringMap<size_t> last_use;
    for (size_t i = call.arguments.begin; i < call.arguments.end; ++i) last_use[syntax[i].text] = i;
    for (size_t i = call.arguments.begin; i < call.arguments.end; ++i) {
      const StringRef name = syntax.directive_name(i);
      const StringRef subject = syntax[i + 2].text;
      // A macro that expands its arguments does the work of a #define itself.
      if (name == "define" && !call.expands && last_use.lookup(subject) > syntax.next(i))
        found.push_back({span_of(syntax, i), true, host_words.contains(subject)});
      else if (name == "pragma" &&
               !llvm::is_contained({"region", "endregion", "mark", "warning", "GCC", "clang"}, subject))
        found.push_back({span_of(syntax, i), true});
      else if (name.starts_with("if") && syntax.endif_of(i) < call.arguments.end &&
               any_word(syntax, i, is_device_macro))
        found.push_back({span_of(syntax, i), true, false, companions_of(syntax, i)});
    }
  }
  return found;
}

}  // namespace kernfit::embedded::opencl
