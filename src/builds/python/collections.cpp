#include "builds/python/collections.h"

#include <llvm/ADT/StringExtras.h>

namespace kernfit::builds::python {
namespace {

using llvm::StringRef;

std::optional<Value> call_dictionary_method(Dictionary owner, StringRef name, const Call& call, Heap& heap) {
  const FileSpan where = call.node.text;
  if (name == "copy") return heap.make_dictionary(heap.members(owner));
  if (name == "get") return heap.element(owner, call.argument(0), where);
  if (name == "keys" || name == "values" || name == "items") {
    Items items;
    for (const auto& [key, value] : heap.members(owner)) {
      const Value text = String{Traced(key)};
      items.push_back({name == "keys"     ? text
                       : name == "values" ? value
                                          : heap.make_list({{text}, {value}}),
                       value.as<OneOf>() ? value.as<OneOf>()->cause : FileSpan()});
    }
    return heap.make_list(std::move(items));
  }
  if (name == "update" && (call.arguments.empty() || call.arguments[0].as<Dictionary>())) {
    for (const auto& [key, value] :
         Members(call.arguments.empty() ? call.keywords : heap.members(*call.arguments[0].as<Dictionary>())))
      heap.members(owner)[key] = value;
    return None();
  }
  heap.set_element(owner, String{Traced("nvcc")}, unknown(where), where);
  return std::nullopt;
}

std::optional<Value> converted(StringRef type, const Value& value) {
  const Traced text = text_of(value).trim();
  if (type == "str") return String{text_of(value)};
  if (!text.certain() || (type != "int" && type != "float")) return std::nullopt;
  return Number{type == "int" && value.as<Number>() ? text.slice(text.str().split('.').first) : text};
}

}  // namespace

std::optional<Value> call_collection_method(const Value& owner, StringRef name, const Call& call,
                                            Heap& heap) {
  if (owner.as<Dictionary>()) return call_dictionary_method(*owner.as<Dictionary>(), name, call, heap);
  const FileSpan where = call.node.text;
  const auto items = owner.as<List>() ? heap.certain_items(owner) : std::nullopt;
  if (name == "copy") return owner.as<List>() ? heap.make_list(heap.items_of(owner)) : owner;
  if (name == "group")
    return heap.element(owner, call.arguments.empty() ? number(0) : call.argument(0), where);
  if (name == "groups") return heap.slice(owner, number(1), None(), where);
  if (name == "index" && items)
    for (const auto& [position, item] : llvm::enumerate(*items))
      if (const Truth equal = heap.truth_of(heap.combine(item.value, "==", call.argument(0), where));
          equal != false)
        return equal ? number(static_cast<int64_t>(position)) : std::optional<Value>();
  if ((name == "append" || name == "insert" || name == "add") && !call.arguments.empty())
    heap.extend(owner, {{call.arguments.back()}});
  else if (name == "extend" || name == "update")
    heap.extend(owner, heap.items_of(call.argument(0)));
  // Any other method may change the object.
  else if (!llvm::is_contained({"index", "count", "sort", "get", "items", "keys"}, name))
    heap.set_element(owner, String{Traced("nvcc")}, unknown(where), where);
  return std::nullopt;
}

std::optional<Value> call_builtin(StringRef name, const Call& call, Heap& heap) {
  const Value first = call.argument(0);
  if (name == "bool") return boolean(heap.truth_of(first), call.node.text);
  if (llvm::is_contained({"list", "tuple", "sorted", "set"}, name))
    return heap.make_list(heap.items_of(first));
  if (name == "dict" && call.arguments.empty()) return heap.make_dictionary(call.keywords);
  if (name == "len" && first.as<List>())
    if (const auto items = heap.certain_items(first)) return number(static_cast<int64_t>(items->size()));
  if (name == "map" && first.as<Imported>() && call.argument(1).as<List>()) {
    Items items = heap.items_of(call.argument(1));
    for (Item& item : items)
      item.value = converted(first.as<Imported>()->name.str(), item.value).value_or(unknown(call.node.text));
    return heap.make_list(std::move(items));
  }
  return converted(name, first);
}

}  // namespace kernfit::builds::python
