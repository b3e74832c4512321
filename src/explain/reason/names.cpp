#include "explain/reason/names.h"

#include <llvm/ADT/StringExtras.h>

#include "catalog/cures.h"
#include "catalog/toolkits.h"
#include "explain/reason/history.h"
#include "explain/reason/numbers.h"

namespace kernfit::explain {
namespace {

using catalog::Feature;
using catalog::TargetSet;
using llvm::StringRef;

constexpr llvm::StringLiteral kTensorCores = "nvcuda::wmma";

// Programs have their own `texture` and `any`, and an undefined `half` is a missing #include.
bool is_everyday_word(const Message& message) {
  const StringRef name = message["name"];
  if (name == "texture" || name == "surface") return !StringRef(message.quote.text).contains("template");
  return llvm::is_contained({"any", "all", "ballot", "half", "half2"}, name);
}

// A call that is wrong on every target: to memory that is const or volatile, or with too few or odd values.
// Clang's note gives the first type alone, so the list is then not `complete`.
bool is_well_formed_atomic(llvm::ArrayRef<std::string> types, bool complete) {
  const StringRef address = types.front();
  if (address.contains("const") || address.contains("volatile")) return false;
  return !complete || (types.size() > 1 && !StringRef(types.back()).contains('*'));
}

// nvcc prints a typedef under its own name, and one that is named for real numbers is most likely double.
bool names_real_type(StringRef type) {
  const std::string name = type.rtrim(" *").lower();
  return StringRef(name).starts_with("real") || StringRef(name).ends_with("real") ||
         llvm::is_contained({"scalar", "scalar_t", "dtype", "fptype", "float_type", "floattype", "float64"},
                            name);
}

Subject of_overload(const Message& message, std::optional<catalog::Version> toolkit) {
  const StringRef name = message["name"];
  const StringRef types = message["types"];
  if (types.starts_with("<error-type>"))
    return {.api = catalog::find_api(name.str() + (name.starts_with("surf") ? "(surface)" : "(texture)"))};
  if (name == "atomicAdd" && (types.empty() || names_real_type(types.split(',').first)))
    return {catalog::find_feature(name, {"double*", "double"}), {}, true};
  std::vector<std::string> arguments;
  for (const StringRef type : llvm::split(types, ',')) arguments.push_back(type.trim().str());
  if (types.empty() || (name.starts_with("atomic") &&
                        !is_well_formed_atomic(arguments, message.quote.matched().contains("instance"))))
    return {};
  return {catalog::find_feature(name, arguments, toolkit)};
}

// The tensor-core namespace, or one of its fragments that only later targets complete.
Subject of_source_line(const Message& message) {
  const std::string code = (message["name"] + " " + message["code"] + message["types"] + ",").str();
  const auto shows = [&](StringRef word) { return StringRef(code).contains(word); };
  for (const char* precision : {"precision::tf32", "experimental::precision::s4",
                                "experimental::precision::u4", "experimental::precision::b1"})
    if (shows(precision)) return {catalog::find_feature(kTensorCores.str() + "::" + precision)};
  if (message.kind == Message::hidden_name) {
    if (message["name"] == "precision")
      return {catalog::find_feature(kTensorCores.str() + "::precision::tf32")};
    if (shows("wmma") || shows("nvcuda")) return {catalog::find_feature(kTensorCores)};
    return message["code"].empty() ? Subject{catalog::find_feature(kTensorCores), {}, true} : Subject{};
  }
  if (!shows("fragment")) return {};
  const std::string fragment = kTensorCores.str() + "::fragment";
  for (const char* type : {"__nv_bfloat16", "nv_bfloat16", "double", "signed char", "int"})
    if (shows(std::string(type) + ",") || shows(std::string(type) + ">"))
      if (auto feature = catalog::find_feature(fragment, {type})) return {std::move(feature)};
  return {catalog::find_feature(kTensorCores)};
}

// The operators come and go with the functions, whose name the message does not give either.
Subject of_half_arithmetic(const std::string& type, std::optional<catalog::Version> toolkit) {
  std::optional<Feature> feature =
      catalog::find_feature(type.back() == '2' ? "__hmul2" : "__hmul", {type, type}, toolkit);
  if (feature) feature->name = "arithmetic on " + type;
  return {std::move(feature), {}, true};
}

std::optional<Feature> find_wording(StringRef what) {
  if (auto feature = catalog::find_ptxas_wording(what)) return feature;
  if (auto feature = catalog::find_instruction(what)) return feature;
  return catalog::find_feature(what);
}

// The message outranks the catalog, which may know another release of the tool that printed it.
Subject of_stated_need(const Message& message) {
  const auto needs = stated_need(message);
  if (!needs) return {};
  const std::optional<Feature> known = find_wording(message["what"]);
  if (known && known->targets.lowest() == needs && needs->suffix != catalog::Suffix::none) return {known};
  const auto targets =
      TargetSet::parse(to_string(*needs, "") + (needs->suffix == catalog::Suffix::none ? "+" : ""));
  if (!targets || targets->empty()) return {};
  const StringRef what = message["what"];
  return {Feature{.name = what.empty() ? "this code" : what.str(),
                  .targets = *targets,
                  .alternative = known ? known->alternative : "",
                  .fp64 = *targets == catalog::fp64_feature().targets}};
}

// A host compiler misses any toolkit header that no -I leads to, so there only a version shows an old
// toolkit.
Subject of_header(const Message& message, std::optional<catalog::Version> toolkit) {
  const auto api = find_name("<" + qualified_name(message) + ">");
  if (api && !api->removed && !toolkit && words("host-file").occurs_in(message.quote.text)) return {};
  return {.api = api};
}

// A linker misses a function that was never removed far more often for want of an -l.
Subject of_unlinked(StringRef name) {
  const auto api = find_name(name);
  return {.api = api && api->removed ? api : std::nullopt};
}

}  // namespace

std::string qualified_name(const Message& message) {
  const StringRef name = message["name"];
  const StringRef scope = message["scope"].split("::__v").first;
  if (name == "nvcuda" || name == "wmma" || (scope == kTensorCores && name == "fragment"))
    return kTensorCores.str();
  return scope.empty() ? name.str() : (scope + "::" + name).str();
}

bool is_left_behind(const Message& message) {
  const std::string name = qualified_name(message);
  return catalog::library_removal(message.kind == Message::header ? "<" + name + ">" : name) ||
         catalog::header_declaring(name).starts_with("thrust/");
}

bool is_about_a_name(const Message& message) {
  return llvm::is_contained({Message::device_name, Message::host_name, Message::linker_name,
                             Message::host_only, Message::overload, Message::header},
                            message.kind);
}

Subject subject_of(const Message& message, std::optional<catalog::Version> toolkit) {
  const Message::Kind kind = message.kind;
  if (is_about_a_name(message) && is_everyday_word(message)) return {};
  const std::string name = qualified_name(message);
  if (kind == Message::device_name) return {find_declared_feature(name, toolkit), find_name(name)};
  if (kind == Message::host_name)
    return StringRef(name).starts_with("__") ? Subject{} : Subject{.api = find_name(name)};
  if (kind == Message::linker_name) return of_unlinked(name);
  if (kind == Message::header) return of_header(message, toolkit);
  if (kind == Message::host_only) return {catalog::find_feature(name)};
  if (kind == Message::overload) return of_overload(message, toolkit);
  if (kind == Message::hidden_name || kind == Message::hidden_type) return of_source_line(message);
  if (kind == Message::half_operator) return of_half_arithmetic(message["type"].str(), toolkit);
  if (kind == Message::needs_target || kind == Message::suffix_at_run_time) return of_stated_need(message);
  if (!message["unsynchronised"].empty()) return {catalog::find_instruction(message["what"])};
  if (kind == Message::double_demoted) return {catalog::fp64_feature()};
  if (kind == Message::wrong_target || kind == Message::needs_isa || kind == Message::unknown_instruction)
    return {find_wording(message["what"])};
  return {};
}

std::optional<catalog::Target> stated_need(const Message& message) { return target_in(message["needs"]); }

bool misses_cuda_itself(const Message& message) {
  return is_about_a_name(message) &&
         llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "__syncthreads", "__global__", "cudaMalloc",
                             "cudaFree", "cudaError_t", "cudaSuccess", "cuda_runtime.h", "cuda.h", "CUresult",
                             "cublasHandle_t", "cusparseHandle_t", "cusolverDnHandle_t"},
                            message["name"]);
}

bool mixes_float_and_double(const Message& message) {
  const StringRef types = message["types"];
  return types.contains("float") && types.contains("double") && !types.contains('*') &&
         llvm::is_contained(
             {"std::min", "std::max", "std::clamp", "min", "max", "thrust::min", "thrust::max"},
             message["name"]);
}

}  // namespace kernfit::explain
