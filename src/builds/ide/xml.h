#pragma once

#include <pugixml.hpp>

#include "builds/eval/reading.h"

namespace kernfit::builds::ide {

// An XML file whose values can be traced to their bytes.
class Xml {
 public:
  // A malformed file is reported to `reading`, and has no root.
  Xml(const Document& document, Reading& reading);

  const Document& document() const { return document_; }
  pugi::xml_node root() const { return tree_.document_element(); }

  // With entities decoded. Empty if absent.
  Traced text(pugi::xml_node element) const;
  Traced attribute(pugi::xml_node element, const char* name) const;
  // From the "<" to the end of the name.
  FileSpan start_of(pugi::xml_node element) const;
  // From the "<" to the last ">", for an element that has no child elements.
  FileSpan extent_of(pugi::xml_node element) const;

 private:
  FileSpan range_of(const char* text) const;

  const Document& document_;
  std::string buffer_;
  pugi::xml_document tree_;
};

}  // namespace kernfit::builds::ide
