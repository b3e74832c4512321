#include "frontend/lazy/relevance.h"

#include <clang/Basic/IdentifierTable.h>

namespace kernfit::frontend::lazy {
namespace {

using Kind = Declaration::Kind;

// A deduction guide looks like a function that has the name of a class.
bool is_guide(const Node& node, LibraryNames& names) {
  return !node.first_overload && node.declaration.template_parameters &&
         (names[node.declaration.names.front()].class_in & node.scope->space->library) != 0;
}

// Whether a function template can take the arguments of some call. Another declaration of it may have
// defaults.
bool fits_a_call(const Node& node, const Operands& operands, LibraryNames& names) {
  const Declaration& declaration = node.declaration;
  if (node.owner || declaration.kind != Kind::function || !declaration.template_parameters ||
      declaration.names.size() != 1 || !declaration.qualifiers.empty() || declaration.operands.empty() ||
      is_guide(node, names))
    return true;
  const LibraryNames::Use& use = names[declaration.names.front()];
  const auto is_list = [&](const OperandType& operand) {
    return operand.type.name->isStr("initializer_list") && !names[operand.type.name].by_project;
  };
  if ((use.calls & kWithBracedList) == 0 && llvm::any_of(operands.types, is_list)) return false;
  return operands.are_variadic ||
         (use.calls & calls_with(use.has_defaults ? 0 : operands.count, operands.count)) != 0;
}

}  // namespace

bool is_named(const Node& node, LibraryNames& names) {
  const Declaration& declaration = node.declaration;
  const bool is_member = node.owner || !declaration.qualifiers.empty();
  return declaration.names.empty() || node.named_by_its_class ||
         llvm::any_of(declaration.names, [&](Name name) {
           const LibraryNames::Use& use = names[name];
           return is_member
                      ? use.mentioned
                      : (use.sought_in & node.scope->space->library) != 0 ||
                            (use.called && (is_using_declaration(declaration) ||
                                            (declaration.kind == Kind::function && !is_guide(node, names))));
         });
}

Name unnamed_scope(const Node& node, LibraryNames& names) {
  if (node.owner) return nullptr;
  for (const Scope* scope = node.scope; scope; scope = scope->parent) {
    const Namespace& space = *scope->space;
    if (!space.name || space.is_inline) continue;
    const LibraryNames::Use& use = names[space.name];
    if ((use.sought_in & (use.library == space.library ? LibraryNames::kEverywhere : space.library)) == 0)
      return space.name;
  }
  const Libraries library = node.scope->space->library;
  for (const Name name : node.declaration.qualifiers)
    if (const LibraryNames::Use& use = names[name]; (use.class_in & library & ~use.sought_in) != 0)
      return name;
  return nullptr;
}

llvm::SmallVector<Name, 2> unmet_operands(const Node& node, LibraryNames& names) {
  const Declaration& declaration = node.declaration;
  const Operands operands = operands_of(declaration);
  if (!fits_a_call(node, operands, names)) return {declaration.names.front()};
  const bool is_operator = declaration.kind == Kind::function && declaration.names.empty();
  if (const Name space = node.scope->space->name; is_operator && space && names[space].lends_operators)
    return {};
  // An argument may be converted to the class, unless it is a template's, whose arguments are deduced.
  const bool is_constructor =
      node.owner && llvm::is_contained(declaration.names, node.owner->declaration.declared_class);
  const bool converts = declaration.kind == Kind::function && !is_constructor &&
                        (node.owner || !declaration.template_parameters);
  llvm::SmallVector<Name, 2> converted;
  bool has_class = node.owner != nullptr;
  for (const auto& [type, is_pointer, has_arguments] : operands.types) {
    const LibraryNames::Use& use = names[type.name];
    const Libraries scope = names.scope_of(type, node.scope->space->library);
    // What is not declared there has come through a using-declaration.
    const Libraries candidates = (use.class_in & scope) != 0 ? use.class_in & scope : use.class_in;
    // A class cannot wait for a library that the project has yet to include.
    if (use.class_in == 0 || scope == 0 || (use.sought_in & candidates) != 0 ||
        !members_named(type.root, node.owner).empty() || (node.owner && use.by_project))
      has_class = true;
    else if (!converts || is_pointer || (has_arguments && declaration.template_parameters))
      return {type.name};
    else
      converted.push_back(type.name);
  }
  // An operator is found only through an operand that has its class already.
  if (!is_operator || has_class) converted.clear();
  return converted;
}

}  // namespace kernfit::frontend::lazy
