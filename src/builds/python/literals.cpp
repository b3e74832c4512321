#include "builds/python/literals.h"

namespace kernfit::builds::python {
namespace {

using Kind = Node::Kind;

// `joiner` stands between the quotes of two items.
void record_item(const Node& item, const std::string& joiner) {
  if (item.kind == Kind::number) record_literal(item.text, 0, joiner);
  if (item.kind != Kind::string || item.children.size() != 1) return;
  const char quote = item.text.before().back();
  if (!item.text.before().ends_with(std::string(3, quote)))
    record_literal(item.text, quote, quote + joiner + quote);
}

// A line that is only `flags.append(item)` is repeated for a further item.
void record_append(const Node& call) {
  if (call.kind != Kind::call || call.children.size() != 2 || call.children[0].text.text() != "append")
    return;
  const Node& item = call.children[1];
  const llvm::StringRef before = item.text.before();
  const llvm::StringRef start = before.substr(before.rfind('\n') + 1).rtrim("\"'");
  if (start.ends_with(".append(") && start.find_first_of(":;") == llvm::StringRef::npos)
    record_item(item, (")" + item.text.document->newline() + start).str());
}

}  // namespace

void record_literals(const Node& node) {
  for (const Node& child : node.children) {
    if (node.kind == Kind::list) record_item(child, ", ");
    if (node.kind == Kind::block) record_append(child);
    if (child.kind == Kind::literal) record_literal(child.text, '"');
    record_literals(child);
  }
}

}  // namespace kernfit::builds::python
