#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "builds/python/interpreter.h"
#include "catalog/version.h"

namespace kernfit::builds::python {
namespace {

std::string contents_of(const Handle& object) { return "@" + object.assumed().str().str(); }

bool holds(llvm::StringRef sign, std::partial_ordering order) {
  if (sign == "!=" || sign.ends_with("not")) return order != 0;
  return (sign.starts_with("<") && order < 0) || (sign.starts_with(">") && order > 0) ||
         ((sign.ends_with("=") || sign == "is") && order == 0);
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

Handle Interpreter::make(Kind kind, Traced text, const Node* definition) {
  if (!budget.spend(100 + 4 * text.size())) return {};
  values_.push_back({kind, std::move(text), definition});
  return Handle(std::to_string(values_.size() - 1));
}

Handle Interpreter::make_truth(Truth truth, Range where) {
  return truth ? make(Kind::boolean, Traced(*truth ? "1" : "")) : make_unknown(where, Traced::kBenign);
}

Handle Interpreter::make_list(const Handle& items) {
  Handle list = make(Kind::list);
  if (budget.spend(4 * items.size())) variables_.set(contents_of(list), items);
  return list;
}

Handle Interpreter::make_list_of_texts(llvm::ArrayRef<Traced> texts) {
  Handle items;
  for (const Traced& text : texts) (items += " ") += make_text(text);
  return make_list(items);
}

bool Interpreter::is_environment(const Handle& handle) const {
  const Value value = value_of(handle);
  return value.kind == Kind::module && value.text.str().ends_with("environ");
}

Value Interpreter::value_of(const Handle& handle) const {
  size_t index = 0;
  if (llvm::to_integer(handle.str(), index, 10) && index < values_.size()) return values_[index];
  return {Kind::unknown, {Traced::kUnknown, handle.doubt()}};
}

Traced Interpreter::text_of(const Handle& handle) const {
  const std::vector<Handle> candidates = handle.assumed().split(" ");
  std::vector<Traced> texts;
  for (const Handle& candidate : candidates) {
    const Value value = value_of(candidate);
    const bool is_text =
        llvm::is_contained({Kind::text, Kind::number, Kind::version, Kind::unknown}, value.kind);
    texts.push_back(is_text ? value.text : Traced(Traced::kUnknown, value.text.origin_at(0)));
  }
  if (texts.size() == 1)
    return handle.certain() ? texts[0] : Traced(Traced::kMaybe, handle.doubt()) + texts[0];
  return (Traced(Traced::kBenign, handle.doubt()) + join(texts, " ")).blurred();
}

Truth Interpreter::truth_of(const Handle& handle) const {
  const Value value = value_of(handle);
  if (value.kind == Kind::none) return false;
  if (value.kind == Kind::number) return value.text.str() != "0";
  if (value.kind == Kind::module || value.kind == Kind::dictionary) return std::nullopt;
  const Traced text = value.kind == Kind::list ? items_of(handle).trim() : value.text;
  return text.certain() ? Truth(!text.empty() || value.kind == Kind::function) : std::nullopt;
}

Handle Interpreter::items_of(const Handle& list) const {
  Handle items;
  for (const Handle& candidate : list.assumed().split(" ")) {
    // What is not a list stands for its own items, which are then unknown.
    const Kind kind = value_of(candidate).kind;
    const Handle own = kind == Kind::list   ? variables_.get(contents_of(candidate))
                       : kind == Kind::none ? Handle()
                                            : candidate;
    (items += " ") += list.certain() ? own : doubtful(own, list.doubt());
  }
  return items;
}

std::vector<Traced> Interpreter::texts_of(const Handle& list) const {
  std::vector<Traced> texts;
  for (const Handle& item : items_of(list).split(" ")) texts.push_back(text_of(item));
  return texts;
}

void Interpreter::extend(const Handle& list, const Handle& items) {
  for (const Handle& candidate : list.assumed().split(" "))
    if (budget.spend(4 * items.size())) variables_.append(contents_of(candidate), items, " ");
}

void Interpreter::set_member(const Handle& dictionary, llvm::StringRef key, const Handle& value) {
  variables_.set(contents_of(dictionary) + " " + key.str(), value);
}

Handle Interpreter::element(const Handle& container, const Handle& key, Range where) {
  const Value owner = value_of(container);
  const Traced name = text_of(key);
  if (is_environment(container) && !environment(name.str()).empty())
    return make_text(environment(name.str()));
  if (int index = 0;
      llvm::to_integer(name.str(), index, 10) && (owner.kind == Kind::list || owner.kind == Kind::text)) {
    const Handle all = owner.kind == Kind::list ? items_of(container) : owner.text;
    const std::vector<Handle> items = all.split(" ");
    const size_t size = owner.kind == Kind::list ? items.size() : all.size();
    const size_t position = index < 0 ? size + index : index;
    if (!budget.spend(4 * all.size()) || !all.certain() || position >= size) return make_unknown(where);
    return owner.kind == Kind::list ? items[position] : make_text(all.substr(position, 1));
  }
  Handle found;
  for (const Handle& candidate : container.assumed().split(" "))
    if (const Handle* value = variables_.find(contents_of(candidate) + " " + name.str().str()))
      found = found.empty() ? *value : either(found, *value, container.doubt(), " ");
  return found.empty() ? make_unknown(where) : found;
}

Truth Interpreter::compare(const Handle& left, llvm::StringRef sign, const Handle& right) const {
  const Value a = value_of(left);
  const Value b = value_of(right);
  const auto is_known = [](const Value& value) { return value.kind != Kind::module && value.text.certain(); };
  if (!is_known(a) || !is_known(b)) return std::nullopt;
  if (sign.ends_with("in")) {
    const std::vector<Traced> items = texts_of(right);
    if (!all_certain(items)) return std::nullopt;
    const bool found =
        b.kind == Kind::text
            ? b.text.str().contains(a.text.str())
            : llvm::any_of(items, [&](const Traced& item) { return item.str() == a.text.str(); });
    return found == (sign == "in");
  }
  if (a.kind != b.kind)
    return a.kind == Kind::none || b.kind == Kind::none ? Truth(holds(sign, std::partial_ordering::unordered))
                                                        : std::nullopt;
  if (a.kind == Kind::text || a.kind == Kind::boolean || a.kind == Kind::none)
    return holds(sign, a.text.str().compare(b.text.str()) <=> 0);
  const auto version = [&](const Handle& handle) {
    return catalog::parse_version(join(texts_of(handle), ".").str());
  };
  if (!version(left) || !version(right) || (a.kind == Kind::number && (a.text + b.text).str().contains('.')))
    return std::nullopt;
  return holds(sign, *version(left) <=> *version(right));
}

Handle Interpreter::combine(const Handle& left, llvm::StringRef sign, const Handle& right, Range where) {
  if (!budget.spend(items_of(left).size() + items_of(right).size())) return {};
  if (llvm::isAlpha(sign.front()) || llvm::is_contained({"==", "!=", "<", ">", "<=", ">="}, sign)) {
    if (is_environment(right))
      return make_truth(environment(text_of(left).str()).empty() != (sign == "in"), where);
    return make_truth(compare(left, sign, right), where);
  }
  const auto may_be = [&](const Handle& handle, Kind kind) {
    return llvm::any_of(handle.assumed().split(" "),
                        [&](const Handle& candidate) { return value_of(candidate).kind == kind; });
  };
  if (sign == "+" && (may_be(left, Kind::list) || may_be(right, Kind::list)))
    return make_list(items_of(left) + items_of(right));
  if (!may_be(left, Kind::text) && !may_be(right, Kind::text)) return make_unknown(where);
  if (sign == "+" || sign == "/") return make_text(text_of(left) + (sign == "/" ? "/" : "") + text_of(right));
  return sign == "%" ? make_text(interpolated(text_of(left), texts_of(right))) : make_unknown(where);
}

}  // namespace kernfit::builds::python
