// The launches in a translation unit's host code, with their sizes where the code shows them.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <deque>

#include "analysis/integers.h"
#include "catalog/limits.h"

namespace kernfit::analysis {

// A statement, and the function that it stands in.
struct Site {
  const clang::FunctionDecl* function = nullptr;
  const clang::Stmt* stmt = nullptr;
};

using KnownDim3 = std::array<std::optional<int64_t>, 3>;

// An argument, or a member of one.
struct Operand {
  const clang::Expr* expr = nullptr;
  llvm::SmallVector<llvm::StringRef, 2> member;

  std::optional<int64_t> value(IntegerEvaluator& integers) const { return integers.value_of(expr, member); }
};

// One way to take a condition that sizes depend on, as IntegerEvaluator::decide takes it.
struct Decision {
  const clang::Expr* condition = nullptr;
  bool side = false;
};

// A launch, or a call that opts in to more shared memory, as one chain of callers makes it.
struct Launch {
  const clang::CallExpr* call = nullptr;
  std::vector<Site> path;                       // the call itself, and then the calls that give it its values
  const clang::FunctionDecl* kernel = nullptr;  // its definition if there is one; null if unknown
  const clang::Expr* kernel_expr = nullptr;
  std::array<Operand, 3> grid_operands;
  std::array<Operand, 3> block_operands;
  Operand shared_operand;  // may have no expression
  KnownDim3 grid;
  KnownDim3 block;
  std::optional<int64_t> shared_bytes;
  Constants arguments;
  Decision decision;  // has a condition only in Launches::cases

  bool is_opt_in() const { return !block_operands[0].expr; }
  // Each expression that gives a size, once.
  llvm::SmallVector<const clang::Expr*, 3> size_expressions() const;
};

// Use UnitIndex::get.
class Launches {
 public:
  explicit Launches(const UnitIndex& unit);

  llvm::ArrayRef<Launch> all() const { return launches_; }
  // For launches with a size such as `wide ? 2048 : 256`, each way that one condition can make it known.
  llvm::ArrayRef<Launch> cases() const { return cases_; }
  llvm::ArrayRef<Launch> opt_ins() const { return opt_ins_; }
  llvm::ArrayRef<const Launch*> of(const clang::FunctionDecl& kernel) const;

  // Whether host code names the kernel other than to launch it or to opt in, so that anything may be done
  // with it.
  bool is_handed_on(const clang::FunctionDecl& kernel) const {
    return handed_on_.contains(kernel.getCanonicalDecl());
  }

  // The calls of a host function, or for a lambda the place where it is written.
  llvm::ArrayRef<Site> callers_of(const clang::FunctionDecl& function) const;

 private:
  void read(const clang::FunctionDecl& function, std::vector<Launch>& found);
  void add_in_each_context(const Launch& launch, std::vector<Site>& path, int& contexts);
  void add_cases(const Launch& launch);

  const UnitIndex& unit_;
  std::vector<Launch> launches_;
  std::vector<Launch> cases_;
  std::vector<Launch> opt_ins_;
  llvm::DenseMap<const clang::Decl*, std::vector<const Launch*>> by_kernel_;
  llvm::DenseMap<const clang::Decl*, std::vector<Site>> callers_;
  llvm::DenseSet<const clang::Decl*> handed_on_;
};

// An evaluator for each site of a path, which takes its parameters from the next. A lambda shares that of its
// function.
class PathEvaluators {
 public:
  PathEvaluators(llvm::ArrayRef<Site> path, const UnitIndex& unit);

  IntegerEvaluator& operator[](size_t site) const { return *by_site_[site]; }

  void take(const Decision& decision);

 private:
  std::deque<IntegerEvaluator> storage_;
  std::vector<IntegerEvaluator*> by_site_;
};

// The same for all paths whose first sites have the same evaluator: their function, and the sites after them.
using CallChain = std::vector<const void*>;
CallChain chain_of(llvm::ArrayRef<Site> path);

// Whether `integers` gives the sizes that are known of the launch.
bool has_sizes_of(const Launch& launch, IntegerEvaluator& integers);

// The most dynamic shared memory that the launch may have been allowed; 0 without an opt-in, and nothing if
// it is not known.
std::optional<int64_t> allowance_of(const Launch& launch, const UnitIndex& unit);

// What __launch_bounds__ says of a kernel.
struct LaunchBounds {
  int64_t threads = 0;
  int64_t blocks = 0;  // that should fit a multiprocessor; 0 if not given
  clang::SourceLocation at;
};

std::optional<LaunchBounds> launch_bounds_of(const clang::FunctionDecl& kernel);

// OpenCL's reqd_work_group_size.
std::optional<catalog::Dim3> required_block_of(const clang::FunctionDecl& kernel);

}  // namespace kernfit::analysis
