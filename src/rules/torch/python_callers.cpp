#include "rules/torch/python_callers.h"

#include <llvm/Support/Path.h>

namespace kernfit::rules::torch {
namespace {

using embedded::Syntax;
using embedded::TokenKind;
using embedded::TokenRange;
using llvm::StringRef;

constexpr StringRef kDeviceSigns[] = {"cuda.device(", "device_of(",   "set_device",
                                      "DeviceGuard",  "device_guard", "device_index("};

// Tests and benchmarks are not how users call.
bool is_test(StringRef file) {
  const StringRef name = llvm::sys::path::stem(file);
  return name.starts_with("test") || name.ends_with("_test") || name.starts_with("bench") ||
         llvm::is_contained({"test", "tests", "benchmarks"},
                            llvm::sys::path::filename(llvm::sys::path::parent_path(file)));
}

// In code, not in a comment or a string.
bool uses_contiguous(StringRef text) {
  if (embedded::find_fast(text, "contiguous") == StringRef::npos) return false;
  for (embedded::Token token;
       (token = embedded::next_token(text, token.end(), embedded::Language::python)).kind != TokenKind::end;)
    if (token.kind == TokenKind::word && token.text.contains("contiguous")) return true;
  return false;
}

// A `def` or `class` statement.
struct Definition {
  size_t keyword;
  TokenRange body;
};

// Those around a token, the innermost first.
std::vector<Definition> definitions_around(const Syntax& syntax, size_t index) {
  std::vector<Definition> around;
  for (size_t keyword = index; keyword-- > 0;) {
    if (!syntax[keyword].is_any({"def", "class"})) continue;
    size_t body = keyword;
    while (body < index && syntax[body].kind != TokenKind::line_end) body = syntax.next(body);
    if (body < index && syntax.block_end(body + 1) > index)
      around.push_back({keyword, {body + 1, syntax.block_end(body + 1)}});
  }
  return around;
}

bool has_unknown_decorator(const Syntax& syntax, size_t keyword) {
  for (size_t line = keyword; line > 1;) {
    const size_t end = --line;
    while (line > 0 && syntax[line - 1].kind != TokenKind::line_end) line = syntax.previous(line);
    if (!syntax[line].is("@")) return false;
    const StringRef text = syntax.text().slice(syntax[line].offset, syntax[end].offset);
    if (llvm::none_of(std::array{"staticmethod", "once_differentiable", "custom_fwd", "custom_bwd", "no_grad",
                                 "autocast", "custom_op"},
                      [&](StringRef known) { return text.contains(known); }))
      return true;
  }
  return false;
}

// As in `x.shape`, `torch.empty_like(x)` and `ctx.save_for_backward(x)`.
bool leaves_strides_alone(const Syntax& syntax, size_t use, StringRef operation) {
  if (syntax[use - 1].is(".") || (syntax[use + 1].is("=") && syntax.parent(use) != Syntax::kNone))
    return true;
  if (syntax[use + 1].is("."))
    return syntax[use + 2].text.starts_with("new") ||
           syntax[use + 2].is_any(
               {"shape", "size", "dim", "ndim", "numel", "dtype", "device", "is_cuda", "requires_grad"});
  const StringRef callee = syntax[syntax.parent(use) - 1].text;
  return syntax[use + 1].is_any({",", ")"}) && syntax[syntax.parent(use)].is("(") &&
         (callee == operation || callee.ends_with("_like") || callee == "save_for_backward" ||
          callee == "len");
}

// Whether an argument is a parameter of the calling function, as that function's own caller made it.
bool is_passed_through(const Syntax& syntax, size_t call, TokenRange argument) {
  const std::vector<Definition> around = definitions_around(syntax, call);
  if (argument.size() != 1 || around.empty() || !syntax[around[0].keyword].is("def")) return false;
  const auto [keyword, body] = around[0];
  const StringRef name = syntax[argument.begin].text;
  const auto is_named = [&](TokenRange parameter) { return syntax[parameter.begin].is(name); };
  if (llvm::none_of(syntax.split(syntax.inside(keyword + 2)), is_named) ||
      has_unknown_decorator(syntax, keyword))
    return false;
  for (size_t i = body.begin; i < call; ++i)
    if (syntax[i].is(name) && !leaves_strides_alone(syntax, i, syntax[call].text)) return false;
  for (size_t i = call; i < syntax.inside(call + 1).end; ++i)
    if (syntax[i].text.contains("stride") && syntax[i - 1].is(".") && syntax[i - 2].is(name)) return false;
  // Autograd calls `backward`, with gradients that are often expanded from one number.
  if (syntax[keyword + 1].is("backward")) return true;
  const TokenRange outermost = around.back().body;
  return !syntax[keyword + 1].text.starts_with("_") &&
         !syntax.text().take_front(syntax[outermost.begin].offset).contains("contiguous") &&
         !syntax.text().substr(syntax[outermost.end - 1].end()).contains("contiguous");
}

}  // namespace

std::deque<PythonCallers::Script>& PythonCallers::scripts() {
  if (scripts_) return *scripts_;
  scripts_.emplace();
  for (const std::string& file : project_.all_files())
    if (embedded::host_language(file) == embedded::Language::python && !is_test(file)) {
      Script& script = scripts_->emplace_back(project_.store.read_or_empty(file));
      any_sets_device_ |= script.sets_device = llvm::any_of(kDeviceSigns, [&](StringRef sign) {
        return embedded::find_fast(script.text, sign) != StringRef::npos;
      });
      any_minds_strides_ = any_minds_strides_ || uses_contiguous(script.text);
    }
  return *scripts_;
}

const std::vector<PythonCallers::Use>& PythonCallers::uses_of(const Extension::Entry& entry) {
  const std::string& name = entry.binding.python_name;
  const auto [known, is_new] = uses_.try_emplace(&entry.binding);
  std::vector<Use>& uses = known->second;
  if (!is_new) return uses;
  for (Script& script : scripts()) {
    if (embedded::find_fast(script.text, name) == StringRef::npos) continue;
    const Syntax& syntax =
        script.syntax ? *script.syntax : script.syntax.emplace(script.text, embedded::Language::python);
    const bool is_own = StringRef(script.text).contains("def " + name + "(");
    for (size_t i = 0; i < syntax.size(); ++i) {
      const bool is_quoted =
          syntax[i].kind == TokenKind::string && syntax[i].text.drop_front().drop_back() == name;
      if (!syntax[i].is(name) && !is_quoted) continue;
      if (!is_quoted && (syntax[i - 1].is(".") ? syntax[i - 2].is("self") : is_own || !syntax[i + 1].is("(")))
        continue;
      // A call at the top of a script is an example, which says nothing of how others call.
      if (syntax[i + 1].is("(") && definitions_around(syntax, i).empty()) continue;
      Use use{syntax, i, script.sets_device};
      if (syntax[i + 1].is("(")) {
        use.arguments = syntax.split(syntax.inside(i + 1));
        const auto is_unpacked = [&](TokenRange argument) {
          return syntax[argument.begin].is_any({"*", "**"});
        };
        const auto is_keyword = [&](TokenRange argument) { return syntax[argument.begin + 1].is("="); };
        // Such as `loss.backward()`, which is no call of an operator of that name.
        if (llvm::none_of(use.arguments, is_unpacked) && use.arguments.size() < entry.function.tensors.size())
          continue;
        if (llvm::any_of(use.arguments, is_unpacked) || llvm::any_of(use.arguments, is_keyword))
          use.arguments.clear();
        else if (use.arguments.size() > entry.function.parameters)
          continue;
      }
      uses.push_back(std::move(use));
    }
  }
  return uses;
}

bool PythonCallers::may_set_device(const Extension::Entry& entry) {
  const std::vector<Use>& uses = uses_of(entry);
  // Autograd sets the device before it calls `backward`.
  const StringRef name = entry.binding.python_name;
  const bool is_named_so = name.contains("backward") || name.contains("bwd") || name.contains("grad");
  const auto is_in_backward = [&](const Use& use) {
    if (is_named_so && !use.syntax[use.name + 1].is("(")) return true;  // kept for a later call
    const std::vector<Definition> around = definitions_around(use.syntax, use.name);
    return !around.empty() && use.syntax[around[0].keyword + 1].text.contains("backward");
  };
  if (uses.empty()) return any_sets_device_ || is_named_so;
  return llvm::any_of(uses, std::mem_fn(&Use::file_sets_device)) || llvm::all_of(uses, is_in_backward);
}

bool PythonCallers::may_pass_strided(const Extension::Entry& entry, unsigned position) {
  const std::vector<Use>& uses = uses_of(entry);
  // A name in quotes may only declare the operator, as in load_inline's `functions`.
  const auto only_names = [](const Use& use) {
    return use.syntax[use.name].kind == TokenKind::string && !use.syntax.text().contains("getattr");
  };
  if (llvm::all_of(uses, only_names)) return !any_minds_strides_;
  return llvm::any_of(uses, [&](const Use& use) {
    return use.arguments.size() == entry.function.parameters &&
           is_passed_through(use.syntax, use.name, use.arguments[position]);
  });
}

}  // namespace kernfit::rules::torch
