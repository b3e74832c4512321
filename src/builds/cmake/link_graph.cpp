#include "builds/cmake/link_graph.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SCCIterator.h>

#include "builds/cmake/generator_expression.h"

template <>
struct llvm::GraphTraits<kernfit::builds::cmake::LinkGraph::Node*> {
  using NodeRef = kernfit::builds::cmake::LinkGraph::Node*;
  using ChildIteratorType = std::vector<NodeRef>::iterator;
  static NodeRef getEntryNode(NodeRef node) { return node; }  // NOLINT(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef node) { return node->links.begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->links.end(); }
};

namespace kernfit::builds::cmake {
namespace {

using Node = LinkGraph::Node;

// A list of libraries in which each usage stands once for certain, and at most once in doubt.
struct Closure {
  void add(const Node* node, FileSpan doubt) {
    if (node->usage != 0 && !seen.contains(2 * node->usage) &&
        seen.insert(2 * node->usage + (doubt ? 1 : 0)).second)
      libraries.emplace_back(node, doubt);
  }
  void add_all(const Node& link, FileSpan doubt) {
    for (const auto& [node, own_doubt] : link.closure) add(node, doubt ? doubt : own_doubt);
  }

  std::vector<std::pair<const Node*, FileSpan>> libraries;
  llvm::DenseSet<size_t> seen;
};

std::string usage_of(const Target& target) {
  std::string text;
  for (const char* name :
       {"INTERFACE_SOURCES", "INTERFACE_COMPILE_DEFINITIONS", "INTERFACE_INCLUDE_DIRECTORIES",
        "INTERFACE_COMPILE_OPTIONS", "INTERFACE_COMPILE_FEATURES"})
    text += target.properties.get(name).str().str() + "\n";
  // These packages pass on flags of their own.
  for (const char* package : {"OpenMP::", "CUDA::", "-lopencv_core"})
    if (target.properties.get("INTERFACE_LINK_LIBRARIES").str().contains(package)) text += package;
  return llvm::StringRef(text).rtrim('\n').str();
}

}  // namespace

LinkGraph::LinkGraph(const Model& model) : model_(model) {
  llvm::StringMap<size_t> usages{{"", 0}};
  Node root;
  for (const Target& target : model.targets) {
    Node& node = nodes_.emplace_back(&target);
    node.usage = usages.try_emplace(usage_of(target), usages.size()).first->second;
    root.links.push_back(by_target_[&target] = &node);
  }
  for (Node& node : nodes_)
    for (const auto& [link, doubt] : linked(*node.target, "INTERFACE_LINK_LIBRARIES")) {
      node.links.push_back(link);
      node.doubts.push_back(doubt);
    }
  // Libraries that link each other in a cycle come together, and after all that they link.
  for (auto cycle = llvm::scc_begin(&root); !cycle.isAtEnd() && cycle->front() != &root; ++cycle) {
    Closure closure;
    for (const Node* node : *cycle) closure.add(node, {});
    for (const Node* node : *cycle)
      for (const auto& [link, doubt] : llvm::zip_equal(node->links, node->doubts))
        closure.add_all(*link, doubt);
    for (Node* node : *cycle) node->closure = closure.libraries;
  }
}

std::vector<std::pair<Node*, FileSpan>> LinkGraph::linked(const Target& target,
                                                          llvm::StringRef property) const {
  std::vector<std::pair<Node*, FileSpan>> links;
  for (const Traced& name : split_list(evaluate_expressions(target.properties.get(property), target, model_)))
    for (const Target* library : model_.targets_by_name.lookup(name.assumed().str()))
      links.emplace_back(by_target_.at(library), name.doubt());
  return links;
}

std::vector<LinkGraph::Library> LinkGraph::libraries_of(const Target& target) const {
  Closure closure;
  for (const auto& [link, doubt] : linked(target, "LINK_LIBRARIES")) closure.add_all(*link, doubt);
  std::vector<Library> libraries;
  libraries.reserve(closure.libraries.size());
  for (const auto& [node, doubt] : closure.libraries) libraries.push_back({node->target, doubt});
  return libraries;
}

}  // namespace kernfit::builds::cmake
