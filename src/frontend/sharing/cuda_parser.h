#pragma once

#include "base/jobs/tree.h"
#include "frontend/parser/includes.h"
#include "frontend/parser/parser.h"
#include "frontend/passes/pass.h"
#include "frontend/sharing/parse_needs.h"
#include "frontend/sharing/preludes.h"

namespace kernfit::frontend {

struct CudaFile {
  std::string path;
  flags::CompileFlags flags;
  Includes includes;
  const Dialect* dialect = nullptr;
  const Prelude* prelude = nullptr;  // may hold more library headers than the file includes
};

// Adds the headers that the build would write, and has not yet.
base::FileStore with_generated_headers(base::FileStore store, const flags::CompileFlags& flags);

// One attempt to read a file as nvcc's device pass does.
struct CudaParse {
  const CudaFile& file;
  Pass pass;
  ParseNeeds needs;
};

// The one parse that a process is making. It is made in steps that files can share (base/jobs/tree.h): nvcc's
// own header, the prelude, the flags and target, and each of the headers that the file begins with.
class CudaParser {
 public:
  CudaParser(const Preludes& preludes, const base::FileStore& store);
  ~CudaParser();

  std::vector<base::Step> steps_of(const CudaParse& parse);
  llvm::Error run_steps(const CudaParse& parse, size_t begin, size_t end);

  // Reads the file after the first `done` steps. The result lives as long as this object.
  llvm::Expected<Parsed> finish(const CudaParse& parse, size_t done);
  // After all steps.
  llvm::Expected<Parsed> finish(const CudaParse& parse);
  // Once a step has run.
  Parser& parser() { return *parser_; }
  ParseDoubts doubts() const { return doubts_; }

  // Writes a prelude to the cache as a precompiled header. It shares no steps.
  void precompile(const Prelude& prelude);

  PassFacts& facts() { return facts_; }
  const base::Inputs& inputs() const { return inputs_; }
  // Stands for the inputs of the prelude, which are not among `inputs`.
  uint64_t prelude_inputs() const { return prelude_inputs_; }

 private:
  struct Stage;
  struct Isolation;
  using Plan = std::vector<Stage>;

  Plan plan(const CudaParse& parse);
  void plan_prelude(const CudaParse& parse, Plan& stages);
  void plan_leading_headers(const CudaFile& file, Plan& stages);
  llvm::Error start(const Dialect& dialect, LibraryReading reading, llvm::StringRef precompiled);
  llvm::Error read_layer(const Layer& layer);
  llvm::Error isolate(const Prelude& prelude);
  void set_inputs_aside();
  void read_flags(const CudaParse& parse);

  const Preludes& preludes_;
  const base::FileStore& store_;
  base::Inputs inputs_;
  uint64_t prelude_inputs_ = 0;
  PassFacts facts_;
  ParseDoubts doubts_;
  std::unique_ptr<Isolation> isolation_;
  std::optional<Parser> parser_;
};

}  // namespace kernfit::frontend
