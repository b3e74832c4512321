#include "frontend/sharing/preambles.h"

#include "base/jobs/serial.h"

namespace kernfit::frontend {

// It shares nothing and leaves nothing out, as the text to come may name anything.
struct Preambles::Preamble {
  Preamble(ParseRecipe made_by, const base::FileStore& files)
      : recipe(std::move(made_by)), store(with_generated_headers(files, recipe.flags)) {}

  ParseRecipe recipe;
  base::FileStore store;
  base::Cache no_cache;
  base::InputChecker checker{store};
  Preludes preludes{no_cache, checker, /*precompile_at_once=*/false};
  Prelude prelude{&recipe.dialect};
  CudaFile file{recipe.path, recipe.flags, {.guessed_dirs = recipe.guessed_dirs}, &recipe.dialect, &prelude};
  CudaParse parse{file, recipe.pass, recipe.needs};
  CudaParser parser{preludes, store};
  size_t steps = 0;  // that have run
};

ParseRecipe recipe_of(const CudaParse& parse) {
  const auto& [file, pass, needs] = parse;
  ParseRecipe recipe{file.path, *file.dialect, file.flags, file.includes.guessed_dirs, pass, needs};
  recipe.needs.libraries.lazy = recipe.needs.shared = false;
  return recipe;
}

Preambles::Preambles(llvm::ArrayRef<ParseRecipe> recipes, const base::FileStore& store) {
  for (const ParseRecipe& recipe : recipes) preambles_.emplace_back(recipe, store);
}

Preambles::~Preambles() = default;

bool Preambles::read_up_to(llvm::StringRef text, size_t offset) {
  return llvm::all_of(preambles_, [&](Preamble& one) {
    const size_t done = std::exchange(one.steps, one.parser.steps_of(one.parse).size());
    return !llvm::errorToBool(one.parser.run_steps(one.parse, done, one.steps)) &&
           one.parser.parser().read_up_to(one.recipe.path, text, offset);
  });
}

bool Preambles::continue_with(llvm::StringRef text) {
  return llvm::all_of(preambles_, [&](Preamble& one) { return one.parser.parser().continue_with(text); });
}

std::optional<Preambles::Match> Preambles::find(const CudaParse& parse) {
  for (Preamble& one : preambles_) {
    ParseRecipe wanted = recipe_of(parse);
    const ParseNeeds asked = std::exchange(wanted.needs, one.recipe.needs);
    if (base::to_bytes(wanted) == base::to_bytes(one.recipe) &&
        std::ranges::includes(wanted.needs.legacy, asked.legacy) &&
        (wanted.needs.libraries.bodies || !asked.libraries.bodies))
      return Match{one.parser, one.recipe.needs};
  }
  return std::nullopt;
}

}  // namespace kernfit::frontend
