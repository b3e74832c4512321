#pragma once

// As much of Python as a setup.py needs. What is not understood becomes an `unknown` node, never an error.

#include <vector>

#include "builds/uses_flags.h"
#include "flags/traced.h"

namespace kernfit::builds::python {

struct Node {
  enum class Kind {
    unknown,
    name,
    number,
    string,  // children: the parts, which are `literal`s and expressions
    literal,
    list,           // also a tuple or a set
    dictionary,     // children: keys and values in turn
    comprehension,  // children: the element, the variable, the items, perhaps a condition
    starred,
    attribute,  // text: the attribute; one child
    subscript,
    slice,  // children: the container and the two bounds, which are `absent` if left out
    absent,
    call,       // children: the function and its arguments
    keyword,    // text: the parameter; one child
    operation,  // text: the operator; one child or two
    choice,     // children: the condition and two sides; both the statement and the expression
    block,
    assignment,  // text: "=" or "+="; children: the target, the value, any further targets
    loop,        // children: the variable, the items, the body
    function,    // text: the name; children: the parameters, then the body
    result,      // return
    failure,     // raise
    jump,        // text: "break" or "continue"
    global,      // one child: a name, or a list of them
  };

  Kind kind = Kind::unknown;
  FileSpan text;
  std::vector<Node> children;
};

// Sets `error` only for a string or a bracket that is never closed.
Node parse(FileSpan source, SyntaxError& error);

}  // namespace kernfit::builds::python
