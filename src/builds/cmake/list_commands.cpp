#include <llvm/ADT/STLExtras.h>

#include "builds/cmake/commands.h"

namespace kernfit::builds::cmake {
namespace {

using Items = std::vector<Traced>;

std::optional<size_t> to_index(const Traced& text, size_t size) {
  std::optional<int64_t> index = to_integer(text);
  if (index && *index < 0) *index += size;
  return index && *index >= 0 && *index < static_cast<int64_t>(size) ? std::optional<size_t>(*index)
                                                                     : std::nullopt;
}

// The subcommands that leave their answer in the last argument. Nothing if it cannot be known.
std::optional<Traced> query(llvm::StringRef verb, const Items& items, Arguments operands) {
  if (verb == "JOIN" && !operands.empty()) return flags::join(items, operands[0].str());
  if (!all_certain(items) || !all_certain(operands)) return std::nullopt;
  if (verb == "LENGTH") return Traced(std::to_string(items.size()));
  if (operands.empty()) return std::nullopt;
  if (verb == "FIND") {
    const size_t index = position_of(items, operands[0].str());
    return Traced(index < items.size() ? std::to_string(index) : "-1");
  }
  Items chosen;
  for (const Traced& operand : operands.take_front(verb == "GET" ? operands.size() : 1)) {
    const auto index = to_index(operand, items.size());
    if (!index) return std::nullopt;
    if (verb == "SUBLIST")
      return join(Arguments(items).drop_front(*index).take_front(to_integer(operands.back()).value_or(-1)),
                  ";");
    chosen.push_back(items[*index]);
  }
  return join(chosen, ";");
}

bool transform(Interpreter& cmake, Items& items, Arguments operands) {
  if (operands.empty()) return false;
  const llvm::StringRef action = operands[0].str();
  const size_t needed = action == "REPLACE" ? 3 : action == "STRIP" ? 1 : 2;
  if (operands.size() < needed || !llvm::is_contained({"APPEND", "PREPEND", "STRIP", "REPLACE"}, action))
    return false;
  const Arguments selector = operands.drop_front(needed);
  if (!selector.empty() && (selector[0].str() != "REGEX" || selector.size() < 2)) return false;
  for (Traced& item : items) {
    if (!cmake.budget.spend(operands.back().size())) return false;
    if (!selector.empty() && match_regex(cmake, selector[1].str(), item.assumed()).empty()) continue;
    item.mark_listed();
    item = action == "APPEND"    ? item + operands[1]
           : action == "PREPEND" ? operands[1] + item
           : action == "STRIP"   ? item.trim()
                                 : replace_regex(cmake, operands[1], operands[2], item);
  }
  return true;
}

void remove_items(Items& items, Arguments unwanted) {
  llvm::StringMap<FileSpan> doubts;
  FileSpan any_item;  // an unknown operand may be any of them
  for (const Traced& item : unwanted) {
    doubts[item.assumed().str()] = item.doubt();
    if (item.assumed().size() == 1 && item.has(Traced::kUnknown)) any_item = item.doubt();
  }
  for (Traced& item : items) {
    if (any_item) item = doubtful(item, any_item);
    const auto found = doubts.find(item.assumed().str());
    if (found != doubts.end() && item.assumed().certain())
      item = found->second ? doubtful(item, found->second) : Traced();
  }
  llvm::erase_if(items, std::mem_fn(&Traced::empty));
}

// The subcommands that change the list. False if the outcome cannot be known.
bool change(Interpreter& cmake, llvm::StringRef verb, Items& items, Arguments operands) {
  const bool certain = all_certain(items);
  if (verb == "TRANSFORM") return transform(cmake, items, operands);
  if (verb == "PREPEND" || (verb == "INSERT" && !operands.empty())) {
    const size_t index =
        verb == "INSERT" ? to_index(operands.consume_front(), items.size()).value_or(items.size()) : 0;
    items.insert(items.begin() + index, operands.begin(), operands.end());
  } else if (verb == "REMOVE_ITEM") {
    remove_items(items, operands);
  } else if (verb == "REMOVE_DUPLICATES") {
    llvm::StringSet<> seen;
    llvm::erase_if(items, [&](const Traced& item) { return !seen.insert(item.str()).second; });
  } else if (verb == "REVERSE") {
    std::ranges::reverse(items);
  } else if (verb == "SORT") {
    const bool natural = has_word(operands, "NATURAL");
    llvm::stable_sort(items, [&](const Traced& a, const Traced& b) {
      return natural ? a.str().compare_numeric(b.str()) < 0 : a.str() < b.str();
    });
    if (has_word(operands, "DESCENDING")) std::ranges::reverse(items);
  } else if (verb == "FILTER" && operands.size() == 3 && operands[2].certain()) {
    llvm::erase_if(items, [&](const Traced& item) {
      return item.assumed().certain() && match_regex(cmake, operands[2].str(), item.assumed()).empty() ==
                                             (operands[0].str() == "INCLUDE");
    });
  } else if (verb == "REMOVE_AT" && operands.size() == 1 && certain) {
    if (const auto index = to_index(operands[0], items.size())) items.erase(items.begin() + *index);
  } else if (verb.starts_with("POP_")) {
    for (size_t i = 0; i < std::max<size_t>(1, operands.size()) && !items.empty(); ++i) {
      const auto taken = verb == "POP_BACK" ? items.end() - 1 : items.begin();
      if (i < operands.size())
        cmake.variables.set(operands[i].str(), certain ? *taken : cmake.mark(Traced::kUnknown));
      items.erase(taken);
    }
    return certain;
  } else {
    return false;
  }
  return true;
}

}  // namespace

void run_list(Interpreter& cmake, Arguments arguments) {
  const llvm::StringRef verb = arguments[0].str();
  llvm::StringRef name = arguments[1].str();
  Arguments operands = arguments.drop_front(2);
  if (verb == "APPEND") {
    if (operands.empty()) return;
    const Traced added = join(operands, ";");
    note_assignment(cmake, name, added);
    return cmake.variables.append(name, added, ";");
  }
  const Traced list = cmake.get(name);
  Items items = split_list(list, /*keep_empty=*/true);
  cmake.budget.spend(50 * items.size());
  const Traced unknown = (cmake.mark(Traced::kBenign) + list).as_unknown();
  if (llvm::is_contained({"LENGTH", "GET", "FIND", "JOIN", "SUBLIST"}, verb)) {
    if (!operands.empty())
      cmake.variables.set(operands.back().str(), query(verb, items, operands.drop_back()).value_or(unknown));
    return;
  }
  if (const Arguments output = after(operands, "OUTPUT_VARIABLE"); !output.empty()) {
    name = output[0].str();
    operands = operands.take_front(position_of(operands, "OUTPUT_VARIABLE"));
  }
  const bool known = change(cmake, verb, items, operands);
  if (!items.empty() || !list.empty()) cmake.variables.set(name, known ? join(items, ";") : unknown);
}

}  // namespace kernfit::builds::cmake
