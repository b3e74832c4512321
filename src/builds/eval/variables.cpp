#include "builds/eval/variables.h"

#include <llvm/ADT/STLExtras.h>

namespace kernfit::builds {

Truth negated(Truth value) { return value ? Truth(!*value) : std::nullopt; }

Truth both(Truth a, Truth b) {
  if (a == false || b == false) return false;
  return a && b ? Truth(true) : std::nullopt;
}

Truth any(Truth a, Truth b) { return negated(both(negated(a), negated(b))); }

const Traced* Variables::find(llvm::StringRef name, size_t scope) const {
  for (size_t depth = scope + 1; depth-- > 0;) {
    const auto found = scopes_[depth].find(name);
    if (found == scopes_[depth].end()) continue;
    if (found->second) return &*found->second;
    return depth == kGlobal ? nullptr : find(name, kGlobal);
  }
  return nullptr;
}

Traced Variables::get(llvm::StringRef name) const {
  const Traced* value = find(name);
  return value ? *value : Traced();
}

Variables::Value Variables::saved(llvm::StringRef name) const {
  const Traced* value = find(name);
  return value ? Value(*value) : std::nullopt;
}

Variables::Value& Variables::slot(llvm::StringRef name, size_t scope) {
  const auto [entry, is_new] = scopes_[scope].try_emplace(name);
  if (is_new && scope != kGlobal)
    if (const Traced* inherited = find(name, scope - 1); inherited && inherited != find(name, kGlobal))
      entry->second = *inherited;
  if (!undo_.empty()) undo_.back().try_emplace({scope, name.str()}, entry->second);
  return entry->second;
}

void Variables::set(llvm::StringRef name, Value value, size_t scope) {
  (undo_.empty() ? scopes_[scope][name] : slot(name, scope)) = std::move(value);
}

void Variables::append(llvm::StringRef name, const Traced& more, llvm::StringRef separator) {
  Value& value = slot(name, innermost());
  if (!value) value = get(name);
  if (!value->empty() && !more.empty()) *value += separator;
  *value += more;
}

Variables::Changes Variables::run_branch(Body body) {
  undo_.emplace_back();
  body();
  Changes changes = std::move(undo_.back());
  undo_.pop_back();
  std::erase_if(changes, [&](const auto& change) { return change.first.first >= scopes_.size(); });
  for (auto& [key, value] : changes) std::swap(scopes_[key.first][key.second], value);
  return changes;
}

void Variables::abandon_scope() {
  Changes& changes = undo_.back();
  changes.erase(changes.lower_bound({innermost(), ""}), changes.end());
}

void Variables::run_either(Body first, Body second, Merge merge, Budget& budget) {
  const Changes taken = run_branch(first);
  const Changes otherwise = run_branch(second);
  const auto outcome = [&](const Changes& changes, const Changes::key_type& key) {
    const auto change = changes.find(key);
    if (change == changes.end()) return find(key.second, key.first);
    return change->second ? &*change->second : key.first == kGlobal ? nullptr : find(key.second, kGlobal);
  };
  Changes merged;
  for (const Changes* side : {&taken, &otherwise}) {
    for (const auto& [key, ignored] : *side) {
      if (merged.contains(key)) continue;
      const Traced* one = outcome(taken, key);
      const Traced* other = outcome(otherwise, key);
      budget.spend((one ? one->size() : 0) + (other ? other->size() : 0));
      merged[key] = one || other ? Value(merge(one, other)) : std::nullopt;
    }
  }
  for (auto& [key, value] : merged) set(key.second, std::move(value), key.first);
}

void Variables::run_either(Body first, Body second, FileSpan cause, llvm::StringRef separator,
                           Budget& budget) {
  const auto merge = [&](const Traced* one, const Traced* other) {
    return either(one ? *one : Traced(), other ? *other : Traced(), cause, separator);
  };
  run_either(first, second, merge, budget);
}

namespace jumps {
namespace {

// The leading space keeps scripts from naming this variable.
constexpr llvm::StringLiteral kPending = " jump";

}  // namespace

void take(Variables& variables, llvm::StringRef keyword) { variables.set(kPending, Traced(keyword)); }

void land(Variables& variables, llvm::StringRef keyword) {
  const Traced* pending = variables.find(kPending);
  if (!pending || pending->empty()) return;
  std::vector<Traced> words = pending->split(" ");
  llvm::erase_if(
      words, [&](const Traced& word) { return word.assumed().empty() || word.assumed().str() == keyword; });
  variables.set(kPending, join(words, " "));
}

Truth goes_on(const Variables& variables) {
  const Traced* pending = variables.find(kPending);
  if (!pending || pending->empty()) return true;
  return pending->certain() ? Truth(false) : std::nullopt;
}

FileSpan doubt(const Variables& variables) { return variables.get(kPending).doubt(); }

void assume_none(Variables& variables) { variables.set(kPending, Traced()); }

}  // namespace jumps
}  // namespace kernfit::builds
