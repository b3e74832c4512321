// PTX is cut into statements, which end at ';', at a block's brace, or for .loc and the like at the end of
// the line. Only a statement's first few words are looked at.

#include "binary/ptx.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>

#include "base/text.h"
#include "binary/limits.h"

namespace kernfit::binary {
namespace {

using llvm::StringRef;

constexpr uint64_t kMaxKeptBytes = 16 * kMiB;

StringRef skip_comments(StringRef text) {
  while (true) {
    text = text.ltrim();
    if (text.starts_with("//"))
      text = text.substr(text.find_first_of("\r\n"));
    else if (text.starts_with("/*"))
      text = text.split("*/").second;
    else
      return text;
  }
}

StringRef take_word(StringRef& text) {
  text = text.ltrim();
  const StringRef word = text.take_until([](char c) { return c <= ' ' || c == ',' || c == '(' || c == '/'; });
  text = text.drop_front(word.size());
  return word;
}

unsigned take_number(StringRef& text) {
  unsigned number = 0;
  return take_word(text).getAsInteger(10, number) ? 0 : number;
}

// Loads, stores and moves of doubles need no FP64 unit.
bool computes(StringRef opcode) {
  const StringRef name = opcode.split('.').first;
  return opcode.starts_with("wmma.mma") ||
         llvm::is_contained({"add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt", "abs", "neg",
                             "min", "max", "set", "setp", "cvt", "testp", "mma"},
                            name);
}

struct PtxFunction {
  struct Place {
    unsigned file = 0;
    unsigned line = 0;
    bool in_trig_reduction = false;

    auto operator<=>(const Place&) const = default;
  };

  std::string name;
  bool is_kernel = false;
  std::map<Place, unsigned> fp64;
  unsigned atomics = 0;
};

// Gives meaning to statements.
class Module {
 public:
  explicit Module(Detail detail) : detail_(detail) {}

  bool is_full() const { return kept_bytes_ > kMaxKeptBytes; }

  // `header` is what stands before a brace at the top level.
  void open_block(StringRef header) {
    in_function_ = false;
    StringRef word;
    while (word = take_word(header), word.starts_with("."))
      if (word == ".entry" || word == ".func") break;
    if (word != ".entry" && word != ".func") return;
    header = header.ltrim();
    if (header.consume_front(".attribute")) header = header.split("))").second.ltrim();
    if (header.starts_with("(")) header = header.split(')').second;  // the return value
    functions_.push_back({take_word(header).str(), word == ".entry"});
    kept_bytes_ += 2 * sizeof(PtxFunction) + functions_.back().name.size();
    in_function_ = true;
    place_ = {};
  }

  void directive(StringRef text) {
    const StringRef name = take_word(text);
    const unsigned file = take_number(text);
    if (name == ".loc") place_ = {file, take_number(text)};
    if (name != ".file") return;
    const StringRef path = text.split('"').second.split('"').first;
    files_[file] = path.str();
    kept_bytes_ += 128 + path.size();
  }

  void instruction(StringRef text) {
    if (!in_function_ || detail_ != Detail::fp64 || !text.contains(".f64")) return;
    StringRef opcode = take_word(text);
    if (opcode.starts_with("@")) opcode = take_word(text);
    if (!opcode.contains(".f64")) return;
    if (opcode.starts_with("atom.") || opcode.starts_with("red.")) ++functions_.back().atomics;
    if (computes(opcode)) count(opcode, text);
  }

  void visit_all(FunctionVisitor visit) {
    for (const PtxFunction& read : functions_) {
      Function function{read.name, read.is_kernel, detail_ == Detail::fp64, {}, read.atomics};
      const StringRef routine = library_routine(read.name);
      for (const auto& [place, count] : read.fp64) {
        if (count == 0) continue;
        const StringRef file = place.line == 0 ? StringRef() : files_[place.file];
        function.fp64[{file, file.empty() ? 0 : place.line,
                       place.in_trig_reduction ? kFloatTrigReduction : routine}] += count;
      }
      visit(function);
    }
  }

 private:
  // The float trigonometric reduction is cvt.rn.f64.s64, a product with pi * 2^-65, and cvt.rn.f32.f64.
  void count(StringRef opcode, StringRef operands) {
    auto& counts = functions_.back().fp64;
    const size_t places = counts.size();
    PtxFunction::Place place = place_;
    if (conversion_ && opcode.starts_with("mul.") && operands.contains_insensitive("0d3BF921FB54442D19")) {
      place.in_trig_reduction = true;
      if (counts[*conversion_] > 0) {
        --counts[*conversion_];
        ++counts[place];
      }
    }
    const bool is_product = place.in_trig_reduction;
    if (after_product_ && opcode == "cvt.rn.f32.f64") place.in_trig_reduction = true;
    ++counts[place];
    after_product_ = is_product;
    conversion_ = opcode == "cvt.rn.f64.s64" ? std::optional(place) : std::nullopt;
    kept_bytes_ += 64 * (counts.size() - places);
  }

  Detail detail_;
  std::vector<PtxFunction> functions_;
  std::map<unsigned, std::string> files_;
  uint64_t kept_bytes_ = 0;
  bool in_function_ = false;
  PtxFunction::Place place_;
  std::optional<PtxFunction::Place> conversion_;
  bool after_product_ = false;
};

// Cuts text, fed in pieces, into statements without comments or labels.
class Splitter {
 public:
  explicit Splitter(Module& module) : module_(module) {}

  bool is_inside_block() const { return depth_ > 0; }

  void feed(StringRef text) {
    for (const char c : text) {
      const char before = std::exchange(previous_, c);
      if (state_ == State::code) {
        code(c, before);
      } else if (state_ == State::block_comment) {
        if (before == '*' && c == '/') state_ = State::code, previous_ = ' ';
      } else if (c == '\n' || c == '\r') {
        state_ = State::code;
        end_line();
      } else if (state_ == State::string) {
        append(c);
        if (c == '"') state_ = State::code;
      }
    }
  }

 private:
  enum class State { code, string, line_comment, block_comment };

  void code(char c, char before) {
    switch (c) {
      case '/':
      case '*':
        if (before != '/') return append(c);
        if (!statement_.empty()) statement_.pop_back();
        state_ = c == '/' ? State::line_comment : State::block_comment;
        previous_ = ' ';
        return append(' ');
      case '"':
        state_ = State::string;
        return append(c);
      case '\r':
      case '\n':
        return end_line();
      case ':':
        if (!is_label()) return append(c);
        return statement_.clear();
      case ';':
        if (depth_ > 0) module_.instruction(statement_);
        return statement_.clear();
      case '{':
        return open_brace();
      case '}':
        depth_ -= depth_ > 0;
        if (depth_ == 0) statement_.clear();
        return;
      default:
        return append(c);
    }
  }

  void append(char c) {
    if (statement_.size() < kMaxNameBytes && (c > ' ' || !statement_.empty())) statement_.push_back(c);
  }

  // Unlike the "::" in "ld.shared::cta".
  bool is_label() const {
    return StringRef(statement_).take_front(256).rtrim().find_first_of(". \t") == StringRef::npos;
  }

  // Within a function, a brace may also open a vector operand. The statement goes on then.
  void open_brace() {
    if (depth_++ > 0) return append(' ');
    module_.open_block(statement_);
    statement_.clear();
  }

  void end_line() {
    StringRef text = statement_;
    const bool ends_here =
        text.starts_with(".") && llvm::is_contained({".loc", ".file", ".version", ".target", ".address_size"},
                                                    text.take_front(16).take_until(llvm::isSpace));
    if (!ends_here) return append(' ');
    module_.directive(text);
    statement_.clear();
  }

  Module& module_;
  State state_ = State::code;
  char previous_ = ' ';
  uint64_t depth_ = 0;
  llvm::SmallString<256> statement_;
};

}  // namespace

std::optional<catalog::Image> ptx_image(StringRef head) {
  head.consume_front(base::kUtf8Bom);
  head = skip_comments(head);
  if (take_word(head) != ".version") return std::nullopt;
  const auto isa = catalog::parse_version(take_word(head));
  head = skip_comments(head);
  if (!isa || take_word(head) != ".target") return std::nullopt;
  const auto target = catalog::parse_target(take_word(head));
  if (!target) return std::nullopt;
  return catalog::Image{.kind = catalog::ImageKind::ptx, .target = *target, .ptx_isa = isa};
}

llvm::Error read_ptx(Input& input, uint64_t& offset, Detail detail, FunctionVisitor visit) {
  Module module(detail);
  Splitter splitter(module);
  for (size_t step = 512;; step = std::min<size_t>(2 * step, 64 << 10)) {
    const StringRef text = string_at(input.at(offset, step), 0);
    splitter.feed(text);
    offset += text.size();
    if (module.is_full())
      return llvm::make_error<OverLimit>(
          formatted("the names in the PTX pass the limit of {0} MiB", kMaxKeptBytes / kMiB));
    if (text.size() < step) break;
  }
  splitter.feed("\n");
  if (splitter.is_inside_block() || !input.error().empty()) return input.cut_short("a PTX function");
  module.visit_all(visit);
  return llvm::Error::success();
}

}  // namespace kernfit::binary
