#pragma once

#include <optional>

#include "explain/scan/evidence.h"

namespace kernfit::explain {

// Whether a raw line names anything that a statement can be about. It takes about a microsecond.
bool is_about_gpus(llvm::StringRef line);

// What a program complains of in words of its own, by data/log_statements.tsv.
std::optional<Message> read_statement(const Sentence& sentence);

}  // namespace kernfit::explain
