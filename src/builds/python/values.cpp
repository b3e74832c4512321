#include "builds/python/values.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "catalog/version.h"

namespace kernfit::builds::python {
namespace {

// More candidates than this make a value unknown.
constexpr size_t kMaxCandidates = 64;

// Equal texts from different places differ, since an edit of one would leave the other.
bool same(const Value& a, const Value& b) {
  if (a.index() != b.index()) return false;
  if (a.text()) return a.text()->str() == b.text()->str() && a.text()->place() == b.text()->place();
  if (a.as<Boolean>()) return a.as<Boolean>()->value == b.as<Boolean>()->value;
  if (a.as<List>()) return a.as<List>()->address == b.as<List>()->address;
  if (a.as<Dictionary>()) return a.as<Dictionary>()->address == b.as<Dictionary>()->address;
  if (a.as<Function>()) return a.as<Function>()->definition == b.as<Function>()->definition;
  if (a.as<Imported>()) return a.as<Imported>()->name.str() == b.as<Imported>()->name.str();
  return a.as<None>() || llvm::equal(a.candidates(), b.candidates(), same);
}

size_t total_size(const Items& items) {
  size_t bytes = 0;
  for (const Item& item : items) bytes += size_of(item.value);
  return bytes;
}

// The items that both lists start and end with stay as they are; the others become doubtful.
Items merged(llvm::ArrayRef<Item> first, llvm::ArrayRef<Item> second, FileSpan cause) {
  const auto equal = [](const Item& a, const Item& b) {
    return a.doubt == b.doubt && same(a.value, b.value);
  };
  Items items;
  for (; !first.empty() && !second.empty() && equal(first.front(), second.front()); second.consume_front())
    items.push_back(first.consume_front());
  size_t tail = 0;
  while (tail < std::min(first.size(), second.size()) && equal(first.rbegin()[tail], second.rbegin()[tail]))
    ++tail;
  for (const llvm::ArrayRef<Item> side : {first, second})
    for (const Item& item : side.drop_back(tail))
      items.push_back({item.value, item.doubt ? item.doubt : cause});
  llvm::append_range(items, first.take_back(tail));
  return items;
}

bool holds(llvm::StringRef sign, std::partial_ordering order) {
  if (sign == "!=" || sign.ends_with("not")) return order != 0;
  return (sign.starts_with("<") && order < 0) || (sign.starts_with(">") && order > 0) ||
         ((sign.ends_with("=") || sign == "is") && order == 0);
}

bool is_known(const Value& value) {
  return value.text() ? value.text()->certain() : !value.as<Imported>() && !value.as<OneOf>();
}

// Fills each "%s" or "%d" in turn.
Traced interpolated(const Traced& pattern, llvm::ArrayRef<Traced> values) {
  Traced result;
  size_t done = 0;
  for (const Traced& value : values) {
    const size_t at = pattern.str().find('%', done);
    if (at == llvm::StringRef::npos) break;
    result += pattern.substr(done, at - done) + value;
    done = at + 2;
  }
  return result + pattern.substr(done);
}

}  // namespace

const Traced* Value::text() const {
  if (as<Unknown>()) return &as<Unknown>()->mark;
  if (as<Number>()) return &as<Number>()->text;
  if (as<Version>()) return &as<Version>()->text;
  return as<String>() ? &as<String>()->text : nullptr;
}

llvm::ArrayRef<Value> Value::candidates() const {
  return as<OneOf>() ? llvm::ArrayRef(as<OneOf>()->candidates) : llvm::ArrayRef(*this);
}

size_t size_of(const Value& value) {
  size_t bytes = 0;
  for (const Value& candidate : value.candidates())
    bytes += 20 + (candidate.text() ? candidate.text()->size() : 0);
  return bytes;
}

Value unknown(FileSpan where, Traced::Mark mark) { return Unknown{{mark, where}}; }

Value number(int64_t value) { return Number{Traced(std::to_string(value))}; }

Value boolean(Truth truth, FileSpan where) {
  return truth ? Boolean{*truth} : unknown(where, Traced::kBenign);
}

Value either(const Value& first, const Value& second, FileSpan cause) {
  if (same(first, second)) return first;
  OneOf result{first.candidates(), first.as<OneOf>() ? first.as<OneOf>()->cause : cause};
  for (const Value& candidate : second.candidates())
    if (llvm::none_of(first.candidates(), [&](const Value& known) { return same(known, candidate); }))
      result.candidates.push_back(candidate);
  return result.candidates.size() > kMaxCandidates ? unknown(cause) : std::move(result);
}

Traced text_of(const Value& value) {
  if (value.text()) return *value.text();
  const OneOf* choice = value.as<OneOf>();
  if (!choice)
    return {Traced::kUnknown, value.as<Imported>() ? value.as<Imported>()->name.origin_at(0) : FileSpan()};
  if (choice->candidates.size() == 1)
    return Traced(Traced::kMaybe, choice->cause) + text_of(choice->candidates[0]);
  Traced all(Traced::kBenign, choice->cause);
  for (const Value& candidate : choice->candidates) (all += " ") += text_of(candidate);
  return all.as_unknown();
}

Value Heap::make_list(Items items) {
  lists_[++*addresses_] =
      std::make_shared<Items>(budget_->spend(total_size(items)) ? std::move(items) : Items());
  return List{*addresses_};
}

Value Heap::make_strings(llvm::ArrayRef<Traced> texts) {
  Items items;
  for (const Traced& text : texts) items.push_back({String{text}});
  return make_list(std::move(items));
}

Value Heap::make_dictionary(Members members) {
  dictionaries_[++*addresses_] = std::move(members);
  return Dictionary{*addresses_};
}

const Value* Heap::member(Dictionary dictionary, llvm::StringRef key) const {
  const Members& members = dictionaries_.at(dictionary.address);
  const auto found = members.find(std::string_view(key));
  return found == members.end() ? nullptr : &found->second;
}

Traced Heap::environment(llvm::StringRef name) const {
  const Value* value = member(kEnvironment, name);
  return value ? text_of(*value) : Traced();
}

Items Heap::items_of(const Value& list) const {
  const FileSpan doubt = list.as<OneOf>() ? list.as<OneOf>()->cause : FileSpan();
  Items items;
  for (const Value& candidate : list.candidates()) {
    if (const List* reference = candidate.as<List>())
      for (const Item& item : *lists_.at(reference->address))
        items.push_back({item.value, item.doubt ? item.doubt : doubt});
    else if (!candidate.as<None>())
      items.push_back({candidate, doubt});
  }
  return budget_->spend(total_size(items)) ? items : Items();
}

std::optional<Items> Heap::certain_items(const Value& list) const {
  Items items = items_of(list);
  // An unknown item may stand for the items of an unknown list.
  const auto is_certain = [](const Item& item) { return !item.doubt && !item.value.as<Unknown>(); };
  return llvm::all_of(items, is_certain) ? std::optional(std::move(items)) : std::nullopt;
}

Value Heap::slice(const Value& container, const Value& begin, const Value& end, FileSpan where) {
  const Items items = container.as<List>() ? items_of(container) : Items();
  const bool is_text = container.as<String>() && container.text()->certain();
  if (!is_text &&
      (!container.as<List>() || llvm::any_of(items, [](const Item& item) { return bool(item.doubt); })))
    return unknown(where);
  const auto size = static_cast<int64_t>(is_text ? container.text()->size() : items.size());
  int64_t bounds[] = {0, size};
  for (auto [bound, given] : llvm::zip(bounds, std::array{&begin, &end})) {
    if (!given->as<None>() && !llvm::to_integer(text_of(*given).str(), bound, 10)) return unknown(where);
    bound = std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
  }
  const size_t count = std::max<int64_t>(0, bounds[1] - bounds[0]);
  return is_text ? String{container.text()->substr(bounds[0], count)}
                 : make_list(llvm::ArrayRef(items).slice(bounds[0], count));
}

std::vector<Traced> Heap::texts_of(const Value& list) const {
  std::vector<Traced> texts;
  for (const auto& [value, doubt] : items_of(list)) {
    const FileSpan cause = !doubt && value.as<OneOf>() ? value.as<OneOf>()->cause : doubt;
    for (const Value& candidate : value.candidates())
      texts.push_back(cause ? Traced(Traced::kMaybe, cause) + text_of(candidate) : text_of(candidate));
  }
  return texts;
}

Truth Heap::truth_of(const Value& value) const {
  if (value.as<None>() || value.as<Function>()) return !value.as<None>();
  if (value.as<Boolean>()) return value.as<Boolean>()->value;
  if (const List* list = value.as<List>()) {
    const Items& items = *lists_.at(list->address);
    if (items.empty()) return false;
    return llvm::all_of(items, [](const Item& item) { return bool(item.doubt); }) ? Truth() : true;
  }
  if (!value.text() || !value.text()->certain()) return std::nullopt;
  return value.as<Number>() ? value.text()->str() != "0" : !value.text()->empty();
}

Value Heap::element(const Value& container, const Value& key, FileSpan where) const {
  const Traced name = text_of(key);
  if (int index = 0; llvm::to_integer(name.str(), index, 10) && !container.may_be<Dictionary>()) {
    const auto position = [&](size_t size) { return index < 0 ? size + index : index; };
    if (const String* string = container.as<String>(); string && string->text.certain())
      if (const Traced letter = string->text.substr(position(string->text.size()), 1); !letter.empty())
        return String{letter};
    const Items items = container.as<List>() ? items_of(container) : Items();
    const bool certain = llvm::none_of(items, [](const Item& item) { return bool(item.doubt); });
    return certain && position(items.size()) < items.size() ? items[position(items.size())].value
                                                            : unknown(where);
  }
  std::optional<Value> found;
  for (const Value& candidate : container.candidates())
    if (const Value* value =
            candidate.as<Dictionary>() ? member(*candidate.as<Dictionary>(), name.str()) : nullptr)
      found = found ? either(*found, *value, container.as<OneOf>()->cause) : *value;
  return found ? *found : unknown(where);
}

Truth Heap::contains(const Value& container, const Value& item) const {
  if (!item.text() || !is_known(item) || !is_known(container)) return std::nullopt;
  const llvm::StringRef sought = item.text()->str();
  if (container.as<String>()) return container.text()->str().contains(sought);
  if (const Dictionary* dictionary = container.as<Dictionary>()) {
    const Value* value = member(*dictionary, sought);
    if (value) return value->as<OneOf>() ? Truth() : true;
    return dictionary->address == kEnvironment.address ? false : Truth();
  }
  const std::vector<Traced> texts = texts_of(container);
  if (!all_certain(texts)) return std::nullopt;
  return llvm::any_of(texts, [&](const Traced& text) { return text.str() == sought; });
}

Truth Heap::compare(const Value& left, llvm::StringRef sign, const Value& right) const {
  if (sign.ends_with("in")) return sign == "in" ? contains(right, left) : negated(contains(right, left));
  // Of torch.version.cuda only the major version is known, which is often enough.
  if (int a = 0, b = 0; left.as<Version>() && right.as<Version>() &&
                        llvm::to_integer(left.text()->str().split('.').first, a) &&
                        llvm::to_integer(right.text()->str().split('.').first, b) && a != b)
    return holds(sign, a <=> b);
  if (left.as<String>() && !left.text()->has(Traced::kMaybe) && right.as<None>())
    return holds(sign, std::partial_ordering::unordered);
  if (!is_known(left) || !is_known(right)) return std::nullopt;
  if (left.as<None>() || right.as<None>())
    return holds(sign,
                 same(left, right) ? std::partial_ordering::equivalent : std::partial_ordering::unordered);
  if (left.index() != right.index()) return std::nullopt;
  if (left.as<Boolean>()) return holds(sign, left.as<Boolean>()->value <=> right.as<Boolean>()->value);
  if (left.as<String>()) return holds(sign, left.text()->str().compare(right.text()->str()) <=> 0);
  if (double a = 0, b = 0; left.as<Number>())
    return llvm::to_float(left.text()->str(), a) && llvm::to_float(right.text()->str(), b)
               ? holds(sign, a <=> b)
               : Truth();
  // Tuples such as (11, 8) order as versions do.
  const auto version = [&](const Value& value) {
    return catalog::parse_version(join(texts_of(value), ".").str());
  };
  return version(left) && version(right) ? holds(sign, *version(left) <=> *version(right)) : Truth();
}

Value Heap::combine(const Value& left, llvm::StringRef sign, const Value& right, FileSpan where) {
  if (llvm::isAlpha(sign.front()) || llvm::is_contained({"==", "!=", "<", ">", "<=", ">="}, sign))
    return boolean(compare(left, sign, right), where);
  if (sign == "+" && (left.may_be<List>() || right.may_be<List>())) {
    Items items = items_of(left);
    llvm::append_range(items, items_of(right));
    return make_list(std::move(items));
  }
  if (int32_t a = 0, b = 0; left.as<Number>() && right.as<Number>() &&
                            llvm::to_integer(left.text()->str(), a, 10) &&
                            llvm::to_integer(right.text()->str(), b, 10)) {
    if (sign == "+" || sign == "-") return number(sign == "+" ? int64_t{a} + b : int64_t{a} - b);
    if (sign == "*") return number(int64_t{a} * b);
    if ((sign == "//" || sign == "%") && a >= 0 && b > 0) return number(sign == "%" ? a % b : a / b);
  }
  if (!left.may_be<String>() && !right.may_be<String>()) return unknown(where);
  if (sign == "+" || sign == "/") return String{text_of(left) + (sign == "/" ? "/" : "") + text_of(right)};
  return sign == "%" ? String{interpolated(text_of(left), texts_of(right))} : unknown(where);
}

void Heap::extend(const Value& list, const Items& items) {
  for (const Value& candidate : list.candidates()) {
    if (!candidate.as<List>() || !budget_->spend(total_size(items))) continue;
    std::shared_ptr<Items>& contents = lists_.at(candidate.as<List>()->address);
    if (contents.use_count() > 1) contents = std::make_shared<Items>(*contents);
    llvm::append_range(*contents, items);
  }
}

void Heap::set_element(const Value& container, const Value& key, const Value& value, FileSpan where) {
  extend(container, {{unknown(where)}});
  for (const Value& candidate : container.candidates())
    if (candidate.as<Dictionary>()) members(*candidate.as<Dictionary>())[text_of(key).str().str()] = value;
}

void Heap::merge(const Heap& other, FileSpan cause) {
  budget_->spend(20 * (lists_.size() + dictionaries_.size()));
  for (const auto& [address, theirs] : other.lists_)
    if (const auto [ours, is_new] = lists_.try_emplace(address, theirs);
        ours->second != theirs && budget_->spend(total_size(*ours->second) + total_size(*theirs)))
      ours->second = std::make_shared<Items>(merged(*ours->second, *theirs, cause));
  const auto perhaps = [&](const Value& value) { return value.as<OneOf>() ? value : OneOf{{value}, cause}; };
  for (const auto& [address, theirs] : other.dictionaries_) {
    const auto [ours, is_new] = dictionaries_.try_emplace(address, theirs);
    if (is_new) continue;
    for (auto& [key, value] : ours->second) {
      budget_->spend(size_of(value));
      value = theirs.contains(key) ? either(value, theirs.at(key), cause) : perhaps(value);
    }
    for (const auto& [key, value] : theirs) ours->second.try_emplace(key, perhaps(value));
  }
}

}  // namespace kernfit::builds::python
