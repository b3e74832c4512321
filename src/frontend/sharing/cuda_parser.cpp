#include "frontend/sharing/cuda_parser.h"

#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

#include "base/error.h"
#include "base/files.h"
#include "base/jobs/serial.h"
#include "frontend/parser/library_requirements.h"
#include "frontend/parser/problems.h"
#include "frontend/passes/dormant_conditions.h"
#include "frontend/passes/kernel_instances.h"
#include "frontend/sharing/macro_clashes.h"
#include "frontend/sharing/visibility.h"
#include "frontend/torch/unmodelled.h"

namespace kernfit::frontend {

struct CudaParser::Stage {
  base::Step step;
  std::function<llvm::Error()> run;
  bool optional = false;  // the file would do it anyway
};

struct CudaParser::Isolation {
  HeaderGraph graph;
  bool recording = false;
  Mentions mentions;
  MacroSurvey survey;
  Visibility* visibility = nullptr;  // owned by the preprocessor
  MacroClashes* clashes = nullptr;   // likewise
  llvm::StringSet<> included;        // see watch_headers
};

namespace {

// A survey costs as much as the worst search of one file, and many files need none.
constexpr size_t kUsersToSurvey = 8;

template <class... Values>
uint64_t step_id(const Values&... values) {
  return base::content_hash(base::to_bytes(values...));
}

std::string library_include(llvm::StringRef header) { return formatted("#include <{0}>\n", header); }

// nvcc has read these before a file's first line.
bool is_in_every_file(llvm::StringRef header) {
  return llvm::is_contained(
      {"cuda_runtime.h", "cuda_runtime_api.h", "driver_types.h", "vector_types.h", "limits.h", "math.h",
       "cmath", "stdio.h", "stdlib.h", "cstdlib", "string.h", "time.h"},
      header);
}

// Instantiates the classes behind such names as std::string, which each file would do for itself.
void complete_standard_classes(const Mentions& mentions, clang::Sema& sema) {
  const clang::NamespaceDecl* standard = sema.getStdNamespace();
  for (const auto& [name, only_as_member] : mentions.all())
    if (standard && !only_as_member)
      if (const auto* alias = standard->lookup(name).find_first<clang::TypedefNameDecl>())
        sema.isCompleteType(alias->getLocation(), alias->getUnderlyingType());
}

// The members that the project names are never missed, and a missing header explains the errors in its code.
bool may_lack_a_member(const Parsed& parsed) {
  const bool expects_errors = llvm::any_of(parsed.problems, is_missing_header);
  return llvm::any_of(parsed.problems, [&](const Problem& problem) {
    return !expects_errors || !parsed.in_project(problem.at);
  });
}

llvm::Error run(const auto& plan, size_t begin, size_t end) {
  for (size_t index = begin; index < end; ++index)
    if (llvm::Error error = plan[index].run()) return error;
  return llvm::Error::success();
}

}  // namespace

base::FileStore with_generated_headers(base::FileStore store, const flags::CompileFlags& flags) {
  for (const flags::GeneratedHeader& header : flags.generated_headers)
    if (!store.exists(header.path)) store.set_overlay(header.path, header.text);
  return store;
}

CudaParser::CudaParser(const Preludes& preludes, const base::FileStore& store)
    : preludes_(preludes), store_(store), isolation_(std::make_unique<Isolation>()) {}
CudaParser::~CudaParser() = default;

CudaParser::Plan CudaParser::plan(const CudaParse& parse) {
  const auto& [file, pass, needs] = parse;
  Plan stages;
  plan_prelude(parse, stages);
  const flags::CompileFlags& flags = file.flags;
  // A file that does not share has flags like no other's.
  const uint64_t flags_id = step_id(pass, project_macros(flags), flags.include_dirs, flags.forced_includes,
                                    file.includes.guessed_dirs, flags.extended_lambda, needs.legacy,
                                    needs.leniency, needs.shared ? std::string() : file.path);
  constexpr size_t kIncludeCost = 16 << 10;
  stages.push_back(
      {{flags_id, needs.shared * (flags.forced_includes.size() + needs.legacy.size()) * kIncludeCost}, [&] {
         read_flags(parse);
         return llvm::Error::success();
       }});
  if (needs.shared) plan_leading_headers(file, stages);
  return stages;
}

void CudaParser::plan_prelude(const CudaParse& parse, Plan& stages) {
  const Prelude& prelude = *parse.file.prelude;
  const bool is_precompiled = parse.needs.shared && !prelude.precompiled.empty();
  const LibraryReading reading = is_precompiled ? LibraryReading() : parse.needs.libraries;
  const auto add = [&](uint64_t id, std::function<llvm::Error()> run) {
    stages.push_back({{.id = id, .checkpoint = true}, std::move(run)});
  };
  add(step_id(*prelude.dialect, reading, is_precompiled ? prelude.inputs_id : 0), [=, this, &prelude] {
    return start(*prelude.dialect, reading, is_precompiled ? prelude.precompiled : "");
  });
  if (!parse.needs.shared) return;
  if (!is_precompiled)
    for (const Layer& layer : prelude.layers)
      add(step_id(layer), [this, &layer] { return read_layer(layer); });
  add(reinterpret_cast<uintptr_t>(&prelude), [this, &prelude] { return isolate(prelude); });
}

// To include a header of the prelude costs nothing, and the order among such includes does not matter.
void CudaParser::plan_leading_headers(const CudaFile& file, Plan& stages) {
  std::set<std::string> from_prelude;
  const size_t first_stage = stages.size();
  for (const LeadingHeader& header : file.includes.leading) {
    // Only after another header may NDEBUG have changed.
    const bool repeats_assert =
        stages.size() == first_stage && llvm::is_contained({"assert.h", "cassert"}, header.name);
    if (header.of_library && (is_in_every_file(header.name) || repeats_assert)) continue;
    if (header.of_library && belongs_in_prelude(header.name)) {
      from_prelude.insert(header.name);
      continue;
    }
    const auto read = [this, &header, from_prelude]() -> llvm::Error {
      std::string text;
      for (const std::string& earlier : from_prelude) text += library_include(earlier);
      parser_->read_library_text(text + (header.of_library ? library_include(header.name) : ""));
      return header.of_library ? llvm::Error::success() : parser_->read_header(header.name);
    };
    stages.push_back(
        {{step_id(std::exchange(from_prelude, {}), header.name), header.bytes}, read, /*optional=*/true});
  }
}

llvm::Error CudaParser::start(const Dialect& dialect, LibraryReading reading, llvm::StringRef precompiled) {
  auto started = Parser::start(
      dialect.arguments,
      {.store = store_, .installed_dirs = dialect.installed_dirs, .cuda = true, .windows = dialect.windows},
      inputs_, reading, precompiled);
  if (!started) return started.takeError();
  parser_ = std::move(*started);
  doubts_.lazy = reading.lazy;
  if (!precompiled.empty()) return llvm::Error::success();
  parser_->read_library_text(include_directives((kBuiltinRoot + "/nvcc.h").str()));
  if (dialect.windows) parser_->read_library_text(library_include("kernfit_msvc.h"));
  record_headers(parser_->preprocessor(), isolation_->graph, isolation_->recording);
  return llvm::Error::success();
}

llvm::Error CudaParser::read_layer(const Layer& layer) {
  std::string text;
  std::string afterwards;
  for (const llvm::StringRef setting : layer.settings) {
    const llvm::StringRef name = setting.split(' ').first;
    isolation_->graph.configuration.insert(name.str());
    text += formatted("#define {0}\n", setting);
    afterwards += formatted("#undef {0}\n", name);
  }
  for (const std::string& header : layer.headers) text += library_include(header);
  const size_t problems_before = parser_->problems().size();
  isolation_->recording = true;
  parser_->read_library_text(text + afterwards);
  isolation_->recording = false;
  if (parser_->problems().size() > problems_before)
    return failure("{0}", parser_->problems().front().message);
  return llvm::Error::success();
}

// Parses what any of the files may need of the prelude, and hides it.
llvm::Error CudaParser::isolate(const Prelude& prelude) {
  auto& [graph, recording, mentions, survey, visibility, clashes, included] = *isolation_;
  clang::Preprocessor& preprocessor = parser_->preprocessor();
  for (const llvm::StringRef path : prelude.project_files)
    parser_->expect(mentions.add(path, store_.read_or_empty(path), preprocessor));
  parser_->expect(mentions.add("", macro_directives(llvm::to_vector(prelude.macros)), preprocessor));
  parser_->catch_up();
  if (!parser_->is_precompiled()) complete_standard_classes(mentions, parser_->sema());
  if (!parser_->problems().empty()) return failure("{0}", parser_->problems().front().message);

  if (parser_->is_precompiled()) {
    graph = base::from_bytes<HeaderGraph>(prelude.header_graph);
    prelude_inputs_ = prelude.inputs_id;
  } else {
    set_inputs_aside();
  }
  if (prelude.users >= kUsersToSurvey) survey = survey_macros(preprocessor, graph, mentions.defined());
  auto hiding = std::make_unique<Visibility>(parser_->ast(), preprocessor, graph, mentions);
  visibility = hiding.get();
  preprocessor.addPPCallbacks(std::move(hiding));
  parser_->before_each_declaration(std::bind_front(&Visibility::parser_is_at, visibility));
  return llvm::Error::success();
}

void CudaParser::set_inputs_aside() { prelude_inputs_ = preludes_.keep_inputs(std::exchange(inputs_, {})); }

void CudaParser::read_flags(const CudaParse& parse) {
  const auto& [file, pass, needs] = parse;
  if (!needs.shared) set_inputs_aside();
  auto clashes =
      std::make_unique<MacroClashes>(parser_->preprocessor(), isolation_->graph, isolation_->survey);
  isolation_->clashes = clashes.get();
  parser_->preprocessor().addPPCallbacks(std::move(clashes));
  std::vector<std::string> macros = project_macros(file.flags);
  for (const std::string& macro : needs.legacy) macros.push_back("-D" + macro);
  parser_->read_command_line(macro_directives(macros));
  // It defines `assert` anew each time, and nvcc's own header has read it without NDEBUG.
  if (parser_->preprocessor().isMacroDefined("NDEBUG"))
    parser_->read_library_text(library_include("assert.h"));
  watch_headers(parser_->preprocessor(), isolation_->included);
  if (file.flags.extended_lambda) parser_->read_library_text(library_include("functional"));
  if (!needs.legacy.empty())
    parser_->read_library_text(include_directives((kBuiltinRoot + "/legacy.h").str()));
  parser_->allow(needs.leniency);
  parser_->search_also(file.flags.include_dirs, file.includes.guessed_dirs);
  define_pass_macros(parser_->preprocessor(), pass);
  watch_conditions(parser_->preprocessor(), pass, facts_);
  parser_->read_command_line(include_directives(file.flags.forced_includes));
}

std::vector<base::Step> CudaParser::steps_of(const CudaParse& parse) {
  std::vector<base::Step> steps;
  for (const Stage& stage : plan(parse)) steps.push_back(stage.step);
  return steps;
}

llvm::Error CudaParser::run_steps(const CudaParse& parse, size_t begin, size_t end) {
  if (llvm::Error error = run(plan(parse), begin, end)) return error;
  if (isolation_->visibility) parser_->catch_up();
  return llvm::Error::success();
}

llvm::Expected<Parsed> CudaParser::finish(const CudaParse& parse, size_t done) {
  const Plan stages = plan(parse);
  const size_t required = std::ranges::find_if(stages, &Stage::optional) - stages.begin();
  if (llvm::Error error = run(stages, done, required)) return error;
  return finish(parse);
}

llvm::Expected<Parsed> CudaParser::finish(const CudaParse& parse) {
  parser_->before_each_declaration([&](clang::SourceLocation at) {
    if (isolation_->visibility) isolation_->visibility->parser_is_at(at);
    if (at.isValid()) return;
    if (parse.pass.host)
      leave_device_templates(parser_->ast());
    else if (!parse.needs.exhaustive && !facts_.uses_target_value)
      leave_repeated_instances(parser_->sema(), parser_->declarations(), facts_.target_guards);
  });
  auto parsed = parser_->finish(parse.file.path);
  if (!parsed) return parsed;
  doubts_.lacks_a_name = parser_->lacks_a_name();
  doubts_.macro_clash = isolation_->clashes->suspects_one();
  isolation_->clashes->blame(*parsed);
  wake_dormant_conditions(parser_->preprocessor(), parse.pass.target, parse.needs.exhaustive, facts_);
  take_pass_problems(*parsed, parse.pass, facts_);
  if (const Visibility* visibility = isolation_->visibility)
    doubts_.unfaithful =
        !visibility->is_faithful(*parsed) || (parser_->missed_a_member() && may_lack_a_member(*parsed));
  doubts_.library_misuse = !parse.needs.libraries.bodies && parsed->problems.empty() &&
                           may_misuse_library(*parsed, parser_->sema());
  for (const llvm::StringRef header : kDevicePassHeaders)
    if (!isolation_->included.contains(header) &&
        !(isolation_->visibility && isolation_->visibility->may_lead_to(header)))
      facts_.absent_on_host.push_back(header);
  facts_.has_cub_kernel = isolation_->included.contains(kCubKernelHeader) ||
                          (isolation_->visibility && isolation_->visibility->leads_to(kCubKernelHeader));
  forgive_unmodelled(*parsed);
  if (llvm::none_of(parsed->problems, is_missing_header))
    doubts_.unknown_names = parser_->count_unknown_names(parsed->problems);
  return parsed;
}

void CudaParser::precompile(const Prelude& prelude) {
  llvm::Error error = start(*prelude.dialect, {}, "");
  for (const Layer& layer : prelude.layers)
    if (!error) error = read_layer(layer);
  if (llvm::errorToBool(std::move(error)) || !parser_->problems().empty())
    return preludes_.give_up_precompiling(prelude);
  set_inputs_aside();
  preludes_.keep_precompiled(prelude, parser_->precompiled(), base::to_bytes(isolation_->graph),
                             prelude_inputs_);
}

}  // namespace kernfit::frontend
