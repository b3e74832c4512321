#include "rules/precision/sincos.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/splice.h"
#include "base/error.h"
#include "rules/precision/clobbers.h"
#include "rules/precision/computations.h"

namespace kernfit::rules {
namespace {

using namespace clang;

// The parts of the call that replaces the others.
struct Fused {
  std::string type;
  std::string function;
  std::string angle;
  std::string sine;
  std::string cosine;

  std::vector<std::string> statements(bool opencl) const {
    // No comma outside parentheses, which a macro that makes a string of the kernel could not take.
    if (opencl)
      return {formatted("{0} {1};", type, cosine),
              formatted("{0} {1} = {2}({3}, &{4});", type, sine, function, angle, cosine)};
    return {formatted("{0} {1}, {2};", type, sine, cosine),
            formatted("{0}({1}, &{2}, &{3});", function, angle, sine, cosine)};
  }
};

// `real s = sinf(a);` holds a float here, but must stay a `real` for the builds in which that is double.
bool is_spelt(const VarDecl& variable, llvm::StringRef type, const frontend::Parsed& parsed) {
  const auto extent = extent_of(variable.getTypeSourceInfo()->getTypeLoc().getSourceRange(), parsed);
  return variable.getType()->getContainedAutoType() || (extent && text_of(*extent, parsed) == type);
}

// The variable of `float s = sinf(a);`.
const VarDecl* holder_of(const TrigCall& trig, llvm::StringRef type, const Body& body) {
  const VarDecl* variable = body.initialised_by(*trig.call);
  const bool plain = variable && body.owns(*variable) && body.declaration(*variable)->isSingleDecl() &&
                     !variable->hasAttrs() && is_spelt(*variable, type, body.parsed());
  return plain && isa<CompoundStmt>(body.parent(*body.declaration(*variable))) ? variable : nullptr;
}

// Two declarations in a row, with nothing else between them, can receive the results themselves.
std::optional<Splices> reuse_declarations(const TrigGroup& group, Fused& fused, const Body& body) {
  if (group.calls.size() != 2) return std::nullopt;
  const VarDecl* first = holder_of(group.calls[0], fused.type, body);
  const VarDecl* second = holder_of(group.calls[1], fused.type, body);
  if (!first || !second || body.declaration(*first) != group.anchor) return std::nullopt;
  const frontend::Parsed& parsed = body.parsed();
  const auto upper = extent_of(body.declaration(*first)->getSourceRange(), parsed);
  const auto lower = extent_of(body.declaration(*second)->getSourceRange(), parsed);
  if (!upper || !lower || upper->file != lower->file ||
      !text_of({upper->file, upper->end, lower->begin}, parsed).trim().empty())
    return std::nullopt;
  fused.sine = (group.calls[0].sine ? first : second)->getName();
  fused.cosine = (group.calls[0].sine ? second : first)->getName();
  const std::vector<std::string> statements = fused.statements(parsed.ast.getLangOpts().OpenCL);
  return Splices{{*upper, statements[0]}, {*lower, statements[1]}};
}

std::optional<Splices> add_declarations(const TrigGroup& group, const Fused& fused, const Body& body) {
  const frontend::Parsed& parsed = body.parsed();
  const std::vector<std::string> statements = fused.statements(parsed.ast.getLangOpts().OpenCL);
  const Stmt* owner = body.parent(*group.anchor);
  // OpenCL C is C99, where no declaration may follow a label, though a recent Clang lets it pass.
  if (isa<SwitchCase>(owner) && parsed.ast.getLangOpts().OpenCL) return std::nullopt;
  while (isa<SwitchCase>(owner)) owner = body.parent(*owner);
  std::optional<Splices> splices;
  if (!isa<CompoundStmt>(owner))
    splices = insert_with_braces(*group.anchor, *owner, statements, parsed);
  else if (const auto inserted = insert_before(*group.anchor, statements, parsed))
    splices = Splices{*inserted};
  for (const TrigCall& trig : group.calls) {
    const auto extent = extent_of(trig.call->getSourceRange(), parsed);
    if (!splices || !extent) return std::nullopt;
    splices->push_back({*extent, trig.sine ? fused.sine : fused.cosine});
  }
  return splices;
}

}  // namespace

std::optional<report::Fix> SinCosFixer::fuse(const TrigGroup& group, bool runs_on_host) {
  const frontend::Parsed& parsed = body_.parsed();
  const bool opencl = parsed.ast.getLangOpts().OpenCL;
  const TrigCall& first = group.calls.front();
  const auto angle = extent_of(first.angle().getSourceRange(), parsed);
  const auto is_suffixed = [&](const TrigCall& trig) {
    return library_callee(*trig.call, parsed).ends_with("f");
  };
  std::vector<const Expr*> data;
  walk(&first.angle(), [&](const Stmt& part) {
    if (isa<Expr>(part) && is_float(cast<Expr>(part).getType())) data.push_back(&core_of(cast<Expr>(part)));
    return true;
  });
  const auto precision = llvm::all_of(group.calls, is_suffixed) ? FloatType() : finder_.of(data);
  if (!angle || !precision || Clobbers(first.angle(), body_).declared_within(*group.anchor))
    return std::nullopt;

  const VarDecl* variable = variable_of(first.angle());
  const auto name = [&](const char* prefix, const char* otherwise) {
    const std::string wanted = variable ? prefix + variable->getName().ltrim('_').str() : otherwise;
    return body_.fresh_name(wanted, numbers_.try_emplace(wanted, 1).first->second);
  };
  const auto* vector = first.call->getType()->getAs<VectorType>();
  Fused fused{.type = vector ? formatted("float{0}", vector->getNumElements()) : precision->name,
              .function = formatted("sincos{0}{1}", first.half_turns ? "pi" : "",
                                    precision->plain() && !opencl ? "f" : ""),
              .angle = text_of(*angle, parsed).str(),
              .sine = name("sin_", "sine"),
              .cosine = name("cos_", "cosine")};
  auto splices = reuse_declarations(group, fused, body_);
  if (!splices) splices = add_declarations(group, fused, body_);
  auto edits = splices ? to_edits(*splices, parsed) : std::nullopt;
  if (!edits) return std::nullopt;
  const std::string description = brief(llvm::join(fused.statements(opencl), " "));
  if (opencl || runs_on_host || !precision->plain())
    return report::Fix{report::Safety::rounding, "as accurate as the separate calls", description,
                       std::move(*edits)};
  return report::Fix{report::Safety::safe, "the same bits for every input", description, std::move(*edits)};
}

}  // namespace kernfit::rules
