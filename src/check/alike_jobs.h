// Projects build one file in several ways: with CMake and with a makefile, or for Debug and Release on two
// platforms. Most of these differ only in their targets, or in macros that the file never names. One parse
// then serves them all.
#pragma once

#include "check/batch.h"

namespace kernfit::check {

using JobNumbers = llvm::SmallVector<size_t, 1>;

// Puts each job in one group, with those that read the same tokens when they are parsed for the same target.
std::vector<JobNumbers> group_alike_jobs(llvm::ArrayRef<const Job*> jobs, const base::FileStore& store);

}  // namespace kernfit::check
