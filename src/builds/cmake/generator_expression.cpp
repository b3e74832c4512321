#include "builds/cmake/generator_expression.h"

#include <llvm/ADT/STLExtras.h>

#include "builds/cmake/commands.h"

namespace kernfit::builds::cmake {
namespace {

class Evaluator {
 public:
  Evaluator(const Traced& text, const Target& target, const Model& model, llvm::StringRef language)
      : text_(text), target_(target), model_(model), language_(language) {}

  // Evaluates up to one of `stops` that stands outside any inner expression.
  Traced until(llvm::StringRef stops) {
    const Nested nested(depth_);
    const llvm::StringRef chars = text_.str();
    Traced result;
    size_t copied = at_;
    while (at_ < chars.size() && !stops.contains(chars[at_])) {
      if (!chars.substr(at_).starts_with("$<") || nested.too_deep()) {
        ++at_;
        continue;
      }
      result += text_.substr(copied, at_ - copied);
      result += expression();
      copied = at_;
    }
    return result + text_.substr(copied, at_ - copied);
  }

 private:
  bool take(char c) {
    if (at_ >= text_.size() || text_.str()[at_] != c) return false;
    ++at_;
    return true;
  }

  Traced expression() {
    const FileSpan where = text_.origin_at(at_);
    at_ += 2;
    const Traced name = until(":>");
    std::vector<Traced> parameters;
    if (take(':')) {
      do parameters.push_back(until(",>"));
      while (take(','));
    }
    take('>');
    // An argument that may be absent carries a mark before each of its words, also within an expression.
    const llvm::StringRef plain = name.str().ltrim(Traced::kMaybe);
    Traced all = join(parameters, ",");
    if (plain == "1" || plain == "BUILD_INTERFACE" || plain == "BUILD_LOCAL_INTERFACE") return all;
    if (plain == "0" || plain == "INSTALL_INTERFACE" || plain == "LINK_ONLY") return {};
    if (!name.assumed().certain()) return doubtful(all, where);
    if (const auto text = compute(plain, parameters, where)) return *text;
    if (const Truth truth = test(plain, parameters)) return Traced(*truth ? "1" : "0");
    return (Traced(Traced::kBenign, where) + all).as_unknown();
  }

  std::optional<Traced> compute(llvm::StringRef name, Arguments parameters, FileSpan where) const {
    if (name == "SEMICOLON") return Traced(";");
    if (name == "COMMA") return Traced(",");
    if (name == "ANGLE-R") return Traced(">");
    if (name == "CONFIG" && parameters.empty()) return target_.directory->build_type;
    if (name == "COMPILE_LANGUAGE" && parameters.empty()) return Traced(language_);
    if (name == "JOIN" && parameters.size() >= 2)
      return flags::join(split_list(parameters[0]), join(parameters.drop_front(), ",").str());
    if (name == "IF" && parameters.size() == 3)
      return parameters[0].certain() ? parameters[parameters[0].str() == "1" ? 1 : 2]
                                     : either(parameters[1], parameters[2], where, ";");
    if (name == "TARGET_PROPERTY" && !parameters.empty() &&
        (parameters.back().str().contains("OPTIONS") || parameters.back().str().contains("ARCH")))
      return Traced(Traced::kUnknown, where);
    return std::nullopt;
  }

  Truth test(llvm::StringRef name, Arguments parameters) const {
    const auto truth_of = [](const Traced& value) {
      return value.certain() ? Truth(value.str() == "1") : std::nullopt;
    };
    if (name == "AND" || name == "OR") {
      Truth result = name == "AND";
      for (const Traced& parameter : parameters)
        result = (name == "AND" ? both : any)(result, truth_of(parameter));
      return result;
    }
    if (parameters.empty() || !all_certain(parameters)) return std::nullopt;
    const llvm::StringRef first = parameters[0].str();
    if (name == "NOT") return first != "1";
    if (name == "BOOL") return !is_false_constant(first);
    if (name == "STREQUAL" || name == "EQUAL") return first == parameters.back().str();
    if (name == "COMPILE_LANGUAGE") return has_word(parameters, language_);
    if (name == "COMPILE_LANG_AND_ID")
      return first == language_ && has_word(parameters, first == "CUDA" ? "NVIDIA" : "GNU");
    if (name == "CUDA_COMPILER_ID") return has_word(parameters, "NVIDIA");
    if (name == "PLATFORM_ID") return has_word(parameters, "Linux");
    if (name == "TARGET_EXISTS" && model_.targets_by_name.contains(first)) return true;
    if (name.ends_with("_COMPILER_ID") && parameters.size() == 1 && first == "MSVC") return false;
    const Traced& build_type = target_.directory->build_type;
    if (name != "CONFIG" || !build_type.certain()) return std::nullopt;
    return llvm::any_of(parameters,
                        [&](const Traced& type) { return type.str().equals_insensitive(build_type.str()); });
  }

  const Traced& text_;
  const Target& target_;
  const Model& model_;
  llvm::StringRef language_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Traced evaluate_expressions(const Traced& text, const Target& target, const Model& model,
                            llvm::StringRef language) {
  return text.str().contains("$<") ? Evaluator(text, target, model, language).until("") : text;
}

}  // namespace kernfit::builds::cmake
