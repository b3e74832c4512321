#pragma once

#include <vector>

#include "builds/uses_flags.h"
#include "flags/document.h"

namespace kernfit::builds::cmake {

struct Argument {
  enum class Kind { unquoted, quoted, bracket };

  FileSpan text;  // without its delimiters
  Kind kind = Kind::unquoted;
};

struct Command {
  std::string name;  // in lower case
  FileSpan range;    // from the name to the closing parenthesis
  std::vector<Argument> arguments;
  // For a command that opens a block or a branch of an if, the index of the one that ends it.
  size_t partner = 0;
  int depth = 0;  // how many blocks it stands in
};

struct Script {
  std::vector<Command> commands;
  SyntaxError error;  // if there is one, `commands` is empty
};

// Parses the CMake language, in time linear in the file.
Script parse(const Document& document);

// The index of the command that closes the block opened at `index`, or `index` itself for a plain command.
size_t block_end(const Script& script, size_t index);

// Whether the command stops the configure step.
bool is_fatal(const Command& command);

}  // namespace kernfit::builds::cmake
