#pragma once

#include <optional>

#include "catalog/features.h"
#include "explain/scan/evidence.h"

namespace kernfit::explain {

// What the catalog knows of the name or instruction that a compiler complains of.
struct Subject {
  std::optional<catalog::Feature> feature;  // its `targets` are those on which this message cannot appear
  std::optional<catalog::Api> api;
  bool guessed = false;  // the message does not show the name, and this is only the usual one
};

// Whether the message says that a name or a header is unknown.
bool is_about_a_name(const Message& message);

// "thrust::sort", from the groups "scope" and "name".
std::string qualified_name(const Message& message);

// Whether the name is one that PyTorch removed, or that Thrust declares only in a header of its own.
bool is_left_behind(const Message& message);

// Empty for a misspelling, for the user's own names, and for the other kinds of message.
Subject subject_of(const Message& message, std::optional<catalog::Version> toolkit = {});

// The lowest target that the message asks for, by number or by the name of its architecture.
std::optional<catalog::Target> stated_need(const Message& message);

// Whether the missing name is one that every CUDA compiler has, so that the file was not compiled as CUDA.
bool misses_cuda_itself(const Message& message);

// Whether no overload matches because the arguments are a float and a double.
bool mixes_float_and_double(const Message& message);

}  // namespace kernfit::explain
