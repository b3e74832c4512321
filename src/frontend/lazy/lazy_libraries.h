// Keeps from Clang's parser the declarations of library headers that the project cannot be using.
//
// cuda_runtime.h declares thousands of functions, and <cub/cub.cuh> brings 16 MB of templates. A kernel needs
// a few dozen of them, yet parsing all would take nearly as long as nvcc's compile. So library headers are
// only preprocessed, and cut into declarations (declaration.h). Text between brackets is not even
// preprocessed.
//
// A declaration is needed once its name is mentioned: by the project, or by another needed declaration.
// Members of classes are treated alike, but what a class says of its own members concerns no other. Given
//
//   namespace std {
//   template <class T> struct allocator {...};
//   template <class T> struct vector { allocator<T> a; size_t size() const; void clear(); };
//   template <class T> struct list {...};
//   template <class T> void swap(list<T>&, list<T>&);
//   }
//
// code that says `std::vector<int> v; v.size(); swap(x, y);` gets `allocator`, and `vector` without `clear`.
// It does not get that `swap`, as no `list` can exist. Nor would it get a function template that takes
// another number of arguments than any call gives, or a `vector` of a library that it has not opened
// (library_names.h).
//
// Leaving out a declaration that is needed after all shows as an error. So a parse with errors is not to be
// trusted, and is repeated without this (sharing/parse_needs.h).
#pragma once

#include <deque>
#include <map>

#include "frontend/lazy/floatn_functions.h"
#include "frontend/lazy/nodes.h"

namespace kernfit::frontend {

class LazyLibraries {
 public:
  // `keep_bodies` is as in ReadingContext.
  LazyLibraries(clang::Preprocessor& preprocessor, bool keep_bodies);

  // Preprocesses the input to its end. Returns whether it ends between two declarations at the top level.
  bool read();

  // Takes these for tokens of the project that are still to come.
  void expect(llvm::ArrayRef<clang::Token> tokens);

  // The project's tokens and the needed declarations, as far as an earlier call has not returned them.
  Tokens take_needed();

  // Whether a member became needed after its class had been returned without it.
  bool missed_a_member() const { return missed_a_member_; }

  // Whether the project has a name of floatn_functions.h, which only a full parse declares.
  bool lacks_a_name() const { return lacks_a_name_; }

  // Whether a declaration of this name may have been left out: anywhere, or else in a namespace named
  // `space`.
  bool may_have_left_out(Name name, Name space) const;

 private:
  using Namespace = lazy::Namespace;
  using Scope = lazy::Scope;
  using Expansion = lazy::Expansion;
  using Node = lazy::Node;

  Node& add(const Declaration& declaration);
  Node& add_needed(Tokens tokens);
  void add_project_code(Tokens tokens);
  void read_library_declaration();
  void open_scope(llvm::ArrayRef<clang::Token> tokens);
  void open_namespace(const clang::Token& name, bool is_inline, bool ends_with_parent);

  void wake(Name name);
  bool seek_in_class(Name name, const Node* owner);
  void consider(Node& node);
  void stand_in_for(Node& node);
  void replay_into(const Skipped& text, Tokens& tokens);
  void read_operands(Node& node);
  void expand(Node& node);
  void add_members(Node& node, llvm::ArrayRef<Declaration> members);
  void settle();

  void move_to_scope(const Scope* from, const Scope* to, Tokens& out) const;
  static void append(Node& node, Tokens& out);

  TokenSource source_;
  FloatnFunctions* floatn_;  // owned by the preprocessor
  bool keep_bodies_;
  std::deque<Node> nodes_;
  std::deque<Expansion> expansions_;
  std::deque<Scope> scopes_;
  std::map<std::pair<const Namespace*, Name>, Namespace> namespaces_;
  const Scope* scope_;
  int project_depth_ = 0;  // of the brackets that the project's code has opened
  LibraryNames names_;
  llvm::DenseSet<Name> with_directives_;  // namespaces that hold a `using namespace`
  llvm::DenseMap<Name, llvm::TinyPtrVector<Node*>> waiting_;
  std::vector<Node*> to_consider_;
  std::multimap<size_t, Node*> to_expand_;  // by the time of their skipped text
  std::vector<Node*> to_return_;
  bool missed_a_member_ = false;
  bool lacks_a_name_ = false;
};

}  // namespace kernfit::frontend
