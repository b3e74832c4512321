#include "builds/ide/xml.h"

#include "base/error.h"

namespace kernfit::builds::ide {
namespace {

Traced decoded(FileSpan raw) {
  static constexpr std::pair<const char*, const char*> kEntities[] = {
      {"&quot;", "\""}, {"&apos;", "'"},  {"&lt;", "<"}, {"&gt;", ">"},
      {"&#x0D;", ""},   {"&#x0A;", "\n"}, {"&amp;", "&"}};
  Traced text(raw);
  for (const auto& [entity, character] : kEntities)
    if (text.str().contains(entity)) text = text.replaced(entity, Traced(character));
  return text.trim();
}

}  // namespace

// Parsed in place and with no conversions, so that every string keeps its offset.
Xml::Xml(const Document& document, Reading& reading) : document_(document), buffer_(document.text()) {
  const pugi::xml_parse_result result =
      tree_.load_buffer_inplace(buffer_.data(), buffer_.size(), pugi::parse_cdata, pugi::encoding_utf8);
  if (result) return;
  reading.report({&document, std::min<size_t>(result.offset, buffer_.size()), 1},
                 formatted("not valid XML: {0}", result.description()));
  tree_.reset();
}

FileSpan Xml::range_of(const char* text) const {
  return *text == '\0' ? FileSpan()
                       : FileSpan{&document_, static_cast<size_t>(text - buffer_.data()), std::strlen(text)};
}

Traced Xml::text(pugi::xml_node element) const { return decoded(range_of(element.child_value())); }

Traced Xml::attribute(pugi::xml_node element, const char* name) const {
  const FileSpan value = range_of(element.attribute(name).value());
  if (value) record_literal(value, value.before().back());
  return decoded(value);
}

FileSpan Xml::start_of(pugi::xml_node element) const {
  const FileSpan name = range_of(element.name());
  return name ? FileSpan{&document_, name.offset - 1, name.length + 1} : name;
}

FileSpan Xml::extent_of(pugi::xml_node element) const {
  FileSpan range = start_of(element);
  const llvm::StringRef rest = document_.text().substr(range.offset);
  size_t end = rest.find('>');
  if (!rest.take_front(end).ends_with("/")) end = rest.find('>', rest.find("</", end));
  range.length = std::min(end, rest.size() - 1) + 1;
  return range;
}

}  // namespace kernfit::builds::ide
