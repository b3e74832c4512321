// In an editor, one file is parsed again after every keystroke, and all that comes before the cursor is as it
// was. A preamble is a parse that has stopped there. A process that holds one forks for each new text.
#pragma once

#include <list>

#include "frontend/sharing/cuda_parser.h"

namespace kernfit::frontend {

// All that it takes to make a parse again. It passes through base/jobs/serial.h.
struct ParseRecipe {
  std::string path;
  Dialect dialect;
  flags::CompileFlags flags;
  std::vector<std::string> guessed_dirs;
  Pass pass;
  ParseNeeds needs;
};

ParseRecipe recipe_of(const CudaParse& parse);

// Those of one file, one for each of its passes.
class Preambles {
 public:
  struct Match {
    CudaParser& parser;       // to finish in a forked process
    const ParseNeeds& needs;  // they include those that were asked for
  };

  Preambles(llvm::ArrayRef<ParseRecipe> recipes, const base::FileStore& store);
  ~Preambles();

  // As the functions of Parser with these names.
  bool read_up_to(llvm::StringRef text, size_t offset);
  bool continue_with(llvm::StringRef text);

  std::optional<Match> find(const CudaParse& parse);

 private:
  struct Preamble;

  std::list<Preamble> preambles_;
};

}  // namespace kernfit::frontend
