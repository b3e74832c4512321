#include "frontend/sharing/cuda_parser.h"

#include <clang/Lex/Preprocessor.h>

#include "base/error.h"
#include "base/files.h"
#include "base/jobs/serial.h"
#include "frontend/torch/unmodelled.h"

namespace kernfit::frontend {

struct CudaParser::Stage {
  base::Step step;
  std::function<llvm::Error()> take;
  bool optional = false;  // the file would do it anyway
};

namespace {

// Nearly every file of a project that has <vector> would instantiate some of these again.
constexpr llvm::StringLiteral kCommonInstances = R"(
static_assert(sizeof(std::vector<int>) && sizeof(std::vector<float>) && sizeof(std::vector<double>) &&
              sizeof(std::vector<size_t>));
)";

template <class... Values>
uint64_t step_id(const Values&... values) {
  return base::content_hash(base::to_bytes(values...));
}

std::string library_include(llvm::StringRef header) { return formatted("#include <{0}>\n", header); }

std::vector<base::Step> steps_in(const auto& plan) {
  std::vector<base::Step> steps;
  steps.reserve(plan.size());
  for (const auto& stage : plan) steps.push_back(stage.step);
  return steps;
}

llvm::Error take(const auto& plan, size_t begin, size_t end) {
  for (size_t index = begin; index < end; ++index)
    if (llvm::Error error = plan[index].take()) return error;
  return llvm::Error::success();
}

}  // namespace

CudaParser::Plan CudaParser::plan(const Prelude& prelude) {
  Plan stages{{{.id = step_id(*prelude.dialect, prelude.inputs_id), .checkpoint = true},
               [this, prelude] { return start(prelude); }}};
  for (const Headers& layer : prelude.layers)
    stages.push_back(
        {{.id = step_id(layer), .checkpoint = true}, [this, &layer] { return read_layer(layer); }});
  return stages;
}

CudaParser::Plan CudaParser::plan(const CudaParse& parse) {
  const auto& [file, pass, needs] = parse;
  const bool has_prelude = needs.has_prelude();
  Plan stages = has_prelude ? plan(*file.prelude) : plan(Prelude{file.dialect});
  const flags::CompileFlags& flags = file.flags;
  // A file that does not share has flags like no other's.
  const uint64_t flags_id = step_id(pass, project_macros(flags), flags.include_dirs, flags.forced_includes,
                                    file.includes.guessed_dirs, needs.legacy, needs.library_bodies,
                                    needs.sharing == Sharing::nothing ? file.path : std::string());
  constexpr size_t kIncludeCost = 16 << 10;
  stages.push_back({{flags_id, (flags.forced_includes.size() + needs.legacy.size()) * kIncludeCost}, [&] {
                      read_flags(parse);
                      return llvm::Error::success();
                    }});
  for (const LeadingHeader& header : file.includes.leading) {
    // What the prelude has needs no step, unless a later header may ask whether it has been included.
    if (has_prelude && header.of_library && belongs_in_prelude(header.name) &&
        !is_nvidia_c_header(header.name))
      continue;
    const auto read = [&]() -> llvm::Error {
      if (!header.of_library) return parser_->read_header(header.name);
      parser_->read_library_text(library_include(header.name));
      return llvm::Error::success();
    };
    stages.push_back({{step_id(header.name), header.bytes}, read, /*optional=*/true});
  }
  return stages;
}

llvm::Error CudaParser::start(const Prelude& prelude) {
  const Dialect& dialect = *prelude.dialect;
  auto started =
      Parser::start(dialect.arguments, {.store = store_, .library_dirs = dialect.library_dirs, .cuda = true},
                    inputs_, prelude.precompiled);
  if (!started) return started.takeError();
  parser_ = std::move(*started);
  prelude_inputs_ = prelude.inputs_id;
  if (prelude.precompiled.empty()) {
    parser_->read_library_text(include_directives((kBuiltinRoot + "/nvcc.h").str()));
    set_inputs_aside();
  }
  return llvm::Error::success();
}

llvm::Error CudaParser::read_layer(const Headers& headers) {
  std::string text;
  for (const std::string& header : headers) text += library_include(header);
  if (headers.contains("vector")) text += kCommonInstances;
  const size_t problems_before = parser_->problems().size();
  parser_->read_library_text(text, kPrelude);
  if (parser_->problems().size() > problems_before) return failure("{0}", parser_->problems().back().message);
  set_inputs_aside();
  return llvm::Error::success();
}

void CudaParser::set_inputs_aside() {
  base::merge(library_inputs_, std::exchange(inputs_, {}));
  prelude_inputs_ = preludes_.keep_inputs(library_inputs_);
}

void CudaParser::read_flags(const CudaParse& parse) {
  const auto& [file, pass, needs] = parse;
  std::vector<std::string> macros = project_macros(file.flags);
  for (const std::string& macro : needs.legacy) macros.push_back("-D" + macro);
  parser_->read_command_line(macro_directives(macros));
  // It defines `assert` anew each time, and the prelude has read it without NDEBUG.
  if (parser_->preprocessor().isMacroDefined("NDEBUG"))
    parser_->read_library_text(library_include("assert.h"));
  if (!needs.legacy.empty())
    parser_->read_library_text(include_directives((kBuiltinRoot + "/legacy.h").str()));
  parser_->treat_library_bodies(needs.library_bodies ? LibraryBodies::parse : LibraryBodies::skip);
  parser_->search_also(file.flags.include_dirs, file.includes.guessed_dirs);
  define_pass_macros(parser_->preprocessor(), pass);
  watch_conditions(parser_->preprocessor(), pass.target, facts_);
  parser_->read_command_line(include_directives(file.flags.forced_includes));
}

std::vector<base::Step> CudaParser::steps_of(const CudaParse& parse) { return steps_in(plan(parse)); }
std::vector<base::Step> CudaParser::steps_of(const Prelude& prelude) { return steps_in(plan(prelude)); }

llvm::Error CudaParser::take_steps(const CudaParse& parse, size_t begin, size_t end) {
  return take(plan(parse), begin, end);
}
llvm::Error CudaParser::take_steps(const Prelude& prelude, size_t begin, size_t end) {
  return take(plan(prelude), begin, end);
}

llvm::Expected<Parsed> CudaParser::finish(const CudaParse& parse, size_t taken) {
  const Plan stages = plan(parse);
  const size_t required = std::ranges::find_if(stages, &Stage::optional) - stages.begin();
  if (llvm::Error error = take(stages, taken, required)) return error;
  auto parsed = parser_->finish(parse.file.path);
  if (!parsed) return parsed;
  take_pass_problems(*parsed, facts_);
  forgive_unmodelled(*parsed);
  return parsed;
}

void CudaParser::precompile(const Prelude& prelude) {
  if (parser_->problems().empty())
    preludes_.keep_precompiled(prelude, parser_->precompiled(), prelude_inputs_);
}

}  // namespace kernfit::frontend
