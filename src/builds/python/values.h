#pragma once

// The values of a Python script that is read and not run. Where a condition cannot be decided both sides are
// evaluated, so a value may be one of several, and an item of a list may be absent.

#include <map>
#include <memory>
#include <variant>

#include "builds/eval/variables.h"
#include "builds/python/syntax.h"

namespace kernfit::builds::python {

struct Value;

struct None {};
struct Unknown {
  Traced mark;
};
struct Boolean {
  bool value;
};
struct Number {
  Traced text;
};
// Also a pathlib.Path.
struct String {
  Traced text;
};
// As packaging.version.parse gives.
struct Version {
  Traced text;
};
// Also a tuple or a set. Lists and dictionaries are references to contents in the Heap.
struct List {
  size_t address;
};
struct Dictionary {
  size_t address;
};
struct Function {
  const Node* definition;
};
// A name that the script does not define, such as `os.path`.
struct Imported {
  Traced name;
};
// With a single candidate, a value that may not have been set.
struct OneOf {
  std::vector<Value> candidates;
  FileSpan cause;
};

struct Value : std::variant<None, Unknown, Boolean, Number, String, Version, List, Dictionary, Function,
                            Imported, OneOf> {
  using variant::variant;

  // Null if the value is of another type.
  template <class T>
  const T* as() const {
    return std::get_if<T>(this);
  }
  // The text of a number, string or version, or the mark of an unknown value. Null for any other.
  const Traced* text() const;
  Traced* text() { return const_cast<Traced*>(std::as_const(*this).text()); }
  // The value itself, unless it is a OneOf.
  llvm::ArrayRef<Value> candidates() const;
  template <class T>
  bool may_be() const {
    return llvm::any_of(candidates(), [](const Value& candidate) { return candidate.as<T>(); });
  }
};

struct Item {
  Value value;
  FileSpan doubt;  // if set, the undecided condition that the item's presence depends on
};

using Items = std::vector<Item>;
using Members = std::map<std::string, Value, std::less<>>;

Value unknown(FileSpan where, Traced::Mark mark = Traced::kUnknown);
Value number(int64_t value);
Value boolean(Truth truth, FileSpan where);
// The value that is `first` or `second`, as the condition at `cause` decides.
Value either(const Value& first, const Value& second, FileSpan cause);
// What a copy costs, in bytes.
size_t size_of(const Value& value);
// What str() gives, with marks for what is not known.
Traced text_of(const Value& value);

// The contents of all lists and dictionaries. A copy is a snapshot, to run one side of a condition on.
class Heap {
 public:
  // os.environ
  static constexpr Dictionary kEnvironment{0};

  Heap(Budget& budget, size_t& addresses) : budget_(&budget), addresses_(&addresses) {}

  Value make_list(Items items);
  Value make_strings(llvm::ArrayRef<Traced> texts);
  Value make_dictionary(Members members = {});
  Members& members(Dictionary dictionary) { return dictionaries_[dictionary.address]; }
  // Empty if the variable is not set.
  Traced environment(llvm::StringRef name) const;

  // None has no items. Any other value that is not a list counts as its own only item.
  Items items_of(const Value& list) const;
  // Nothing if it is not known how many there are.
  std::optional<Items> certain_items(const Value& list) const;
  std::vector<Traced> texts_of(const Value& list) const;
  Truth truth_of(const Value& value) const;
  Value element(const Value& container, const Value& key, FileSpan where) const;
  Value slice(const Value& container, const Value& begin, const Value& end, FileSpan where);
  // Applies a binary operator other than `and` and `or`.
  Value combine(const Value& left, llvm::StringRef sign, const Value& right, FileSpan where);

  void extend(const Value& list, const Items& items);
  void set_element(const Value& container, const Value& key, const Value& value, FileSpan where);
  // Makes this the state after an undecided condition whose other side left `other`.
  void merge(const Heap& other, FileSpan cause);

 private:
  const Value* member(Dictionary dictionary, llvm::StringRef key) const;
  Truth contains(const Value& container, const Value& item) const;
  Truth compare(const Value& left, llvm::StringRef sign, const Value& right) const;

  Budget* budget_;
  size_t* addresses_;                               // the last one given out, shared by all snapshots
  std::map<size_t, std::shared_ptr<Items>> lists_;  // shared with snapshots until they change
  std::map<size_t, Members> dictionaries_{{kEnvironment.address, {}}};
};

}  // namespace kernfit::builds::python
