#pragma once

// What one parse knows about its texture and surface references, and about the device functions that may have
// to pass them on. texture_port.h makes the plan from the facts of all parses.

#include <set>

#include "base/span.h"
#include "rules/context.h"

namespace kernfit::rules {

// The start of a token in a file.
struct TextPosition {
  std::string file;
  size_t offset = 0;

  auto operator<=>(const TextPosition&) const = default;
};

// Textures go by their qualified names, and functions by the position of the name in one of their
// declarations.
struct TextureFacts {
  struct Texture {
    std::string name;
    TextPosition at;          // its name, or the macro that declares it
    std::string object_type;  // for a prototype that comes before it
    bool is_shared = false;   // with other files, through `extern`
    bool is_definition = true;
    std::optional<TextPosition> alias;  // the typedef name that begins the declaration
  };

  // A declaration of a device function, or a call of one.
  struct Site {
    TextPosition at;
    std::vector<TextPosition> functions;  // all that must keep the same parameters as this
    std::optional<TextPosition> caller;   // if it is a call in a device function
    bool is_declaration = false;
    bool is_fixed = false;         // no argument can be added here
    std::string scope;             // the namespaces around it, each followed by "::"
    base::Span visible;            // those of `textures` that are declared before it
    std::set<std::string> hidden;  // those whose name the function around it uses for something else
  };

  struct Body {
    TextPosition begin;
    size_t length = 0;
    Site call;  // what a call in it would be
  };

  struct Read {
    std::string texture;
    TextPosition at;  // the name, or the last part of one that a macro pastes together
    TextPosition function;
    bool is_pasted = false;
    bool is_qualified = false;
  };

  std::vector<Texture> textures;
  std::vector<Site> sites;
  std::vector<Body> bodies;
  std::vector<Read> reads;
  std::set<TextPosition> understood;  // the names of functions and textures whose meaning the parse knows
  std::set<TextPosition>
      device_types;  // where a device function names `texture`, `surface` or a typedef of one
  std::set<TextPosition> host_types;
  std::set<std::string> aliases;  // host variables that refer to a texture
  bool is_used_by_host = false;
};

// Nothing for a unit without references.
std::optional<TextureFacts> find_textures(const Context& context);

}  // namespace kernfit::rules
