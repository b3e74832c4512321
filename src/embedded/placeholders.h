#pragma once

#include "embedded/text.h"

namespace kernfit::embedded {

enum class Format {
  percent,    // printf and Python's %: %d, %(name)s
  braces,     // f-strings, str.format and std::format: {name}
  templates,  // string.Template, Mako, Jinja and configure_file: $name, ${name}, {{ name }}, @NAME@
};

// `text` with a hole for each placeholder.
Text with_holes(const Text& text, Format format);

// The same for a text that is not seen to be formatted: only what cannot be C counts as a placeholder.
Text with_evident_holes(const Text& text);

// Whether a kernel file has such placeholders, or is otherwise input to some generator.
bool is_template(llvm::StringRef text);

// `text` with a stand-in at each hole that lets a compiler read on: a number, an undeclared name, or nothing
// where whole statements are missing.
Text with_stand_ins(const Text& text);

// The name that stands in for unknown text.
inline constexpr llvm::StringLiteral kUnknownName = "RUN_TIME_TEXT";

// The stand-in for an unknown integer. Unlike a power of two, it makes no arithmetic exact by luck.
inline constexpr llvm::StringLiteral kAssumedNumber = "7";

}  // namespace kernfit::embedded
