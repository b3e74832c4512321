#include "analysis/card_queries.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>

#include "analysis/control_flow.h"

namespace kernfit::analysis {
namespace {

using catalog::TargetSet;
using namespace clang;

constexpr size_t kMostSources = 64;
constexpr size_t kMostCallers = 64;

llvm::StringRef named_by(const Stmt& stmt) {
  const NamedDecl* decl = isa<DeclRefExpr>(stmt)  ? cast<DeclRefExpr>(stmt).getDecl()
                          : isa<MemberExpr>(stmt) ? cast<MemberExpr>(stmt).getMemberDecl()
                                                  : nullptr;
  return decl && decl->getIdentifier() ? decl->getName() : "";
}

const Body* body_around(const VarDecl& variable, const UnitIndex& unit) {
  const auto* owner = dyn_cast_or_null<FunctionDecl>(variable.getParentFunctionOrMethod());
  return owner && owner->getBody() ? &unit.body(*owner) : nullptr;
}

// An assignment, or the call that is given the variable's address.
const Stmt* writer_of(const Expr& write, const Body& body) {
  const Stmt* writer = &write;
  while (isa<DeclRefExpr, UnaryOperator, CastExpr>(writer) && isa_and_nonnull<Expr>(body.parent(*writer)))
    writer = body.parent(*writer);
  return writer;
}

// A member of cudaDeviceProp, or a variable that cudaDeviceGetAttribute fills.
std::optional<int64_t> answer_of_card(const Expr& expr, int capability, const UnitIndex& unit) {
  llvm::StringRef asked;
  if (const auto* member = dyn_cast<MemberExpr>(&expr)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (field && field->getParent()->getName() == "cudaDeviceProp") asked = field->getName();
  } else if (const VarDecl* variable = isa<DeclRefExpr>(expr) ? variable_of(expr) : nullptr) {
    const Body* body = body_around(*variable, unit);
    const auto* call = body && body->uses(*variable).writes.size() == 1
                           ? dyn_cast<CallExpr>(writer_of(*body->uses(*variable).writes[0], *body))
                           : nullptr;
    if (call && call->getNumArgs() == 3 && library_callee(*call, unit.parsed()) == "cudaDeviceGetAttribute")
      asked = named_by(*call->getArg(1)->IgnoreParenImpCasts());
  }
  const catalog::DeviceLimits* limits = catalog::limits_of(capability);
  if (!limits) return std::nullopt;
  return llvm::StringSwitch<std::optional<int64_t>>(asked)
      .Cases({"major", "cudaDevAttrComputeCapabilityMajor"}, capability / 10)
      .Cases({"minor", "cudaDevAttrComputeCapabilityMinor"}, capability % 10)
      .Cases({"sharedMemPerBlock", "cudaDevAttrMaxSharedMemoryPerBlock"}, limits->shared_per_block)
      .Cases({"sharedMemPerBlockOptin", "cudaDevAttrMaxSharedMemoryPerBlockOptin"}, limits->shared_opt_in)
      .Cases({"sharedMemPerMultiprocessor", "cudaDevAttrMaxSharedMemoryPerMultiprocessor"},
             limits->shared_per_multiprocessor)
      .Cases({"maxThreadsPerBlock", "cudaDevAttrMaxThreadsPerBlock"}, limits->threads_per_block)
      .Default(std::nullopt);
}

bool leaves(const Stmt* code, bool by_jump) {
  return contains(code, [&](const Stmt& stmt) {
    const auto* call = dyn_cast<CallExpr>(&stmt);
    return isa<CXXThrowExpr>(stmt) || (by_jump && isa<ReturnStmt, GotoStmt, BreakStmt, ContinueStmt>(stmt)) ||
           (call && call->getDirectCallee() &&
            (call->getDirectCallee()->isNoReturn() ||
             named_by(*call->getCallee()->IgnoreParenImpCasts()).contains("Fail")));
  });
}

// Of an `if` or a `?:`.
struct Choice {
  const Expr* condition = nullptr;
  const Stmt* then = nullptr;
  const Stmt* otherwise = nullptr;
};

Choice choice_of(const Stmt& stmt) {
  if (const auto* test = dyn_cast<IfStmt>(&stmt)) return {test->getCond(), test->getThen(), test->getElse()};
  if (const auto* test = dyn_cast<ConditionalOperator>(&stmt))
    return {test->getCond(), test->getTrueExpr(), test->getFalseExpr()};
  return {};
}

// Early exits and assertions, also those in a function that is called to make them.
void add_exits(const Stmt* earlier, bool is_callee, std::vector<Test>& tests) {
  walk(earlier, [&](const Stmt& stmt) {
    if (const auto [condition, then, otherwise] = choice_of(stmt);
        condition && leaves(then, !is_callee) != leaves(otherwise, !is_callee))
      tests.push_back({condition, !leaves(then, !is_callee), false});
    if (const auto* call = dyn_cast<CallExpr>(&stmt); call && !is_callee && call->getDirectCallee())
      add_exits(call->getDirectCallee()->getBody(), /*is_callee=*/true, tests);
    return true;
  });
}

// Which conditions depend on the card, and which statements leave early. A dispatch over hundreds of
// instantiations meets the same conditions and names again for each of its launches.
class CardQuestions {
 public:
  explicit CardQuestions(const UnitIndex& unit) : unit_(unit) {}

  bool asks(const Expr& condition) {
    const auto is_property = [&](const Stmt& part) {
      ++steps;
      return names_card_property(part);
    };
    const auto [known, is_new] = conditions_.try_emplace(&condition);
    if (is_new) known->second = depends_on(condition, unit_, is_property);
    return known->second;
  }

  // Those in the statements of a block that come before one of them.
  llvm::ArrayRef<Test> exits_before(const Stmt& statement, const CompoundStmt& block) {
    Exits& exits = exits_[&block];
    while (!exits.counts.contains(&statement) && exits.read < block.size()) {
      if (exits.read > 0)
        add_exits(block.body_begin()[exits.read - 1], /*is_callee=*/false, exits.tests), ++steps;
      exits.counts.try_emplace(block.body_begin()[exits.read++], exits.tests.size());
    }
    return llvm::ArrayRef(exits.tests).take_front(exits.counts.lookup(&statement));
  }

  // Whether constants, those of its callers among them, keep the first site of a path from running.
  bool is_unreachable(llvm::ArrayRef<Site> path) {
    const auto [known, is_new] = unreachable_.try_emplace(chain_of(path));
    if (is_new)
      known->second = unit_.control_flow(*path.front().function).unreachable(PathEvaluators(path, unit_)[0]);
    return known->second.contains(path.front().stmt);
  }

  size_t steps = 0;

 private:
  // A block, as far as it has been read.
  struct Exits {
    std::vector<Test> tests;
    llvm::DenseMap<const Stmt*, size_t> counts;  // of the tests before each statement
    size_t read = 0;
  };

  const UnitIndex& unit_;
  llvm::DenseMap<const Expr*, bool> conditions_;
  llvm::DenseMap<const Stmt*, Exits> exits_;
  std::map<CallChain, Statements> unreachable_;
};

class Reach {
 public:
  Reach(const Launch& launch, const UnitIndex& unit) : unit_(unit) {
    for (const Expr* size : launch.size_expressions())
      walk(size, [&](const Stmt& part) {
        if (isa<DeclRefExpr>(part) && isa<VarDecl>(cast<DeclRefExpr>(part).getDecl()))
          sizes_.insert(cast<DeclRefExpr>(part).getDecl());
        return true;
      });
  }

  TargetSet at(llvm::ArrayRef<Site> path, const PathEvaluators& evaluators, size_t index) const {
    if (unit_.get<CardQuestions>().is_unreachable(path.drop_front(index))) return {};
    const std::vector<Test> tests = tests_before(path[index], unit_);
    TargetSet cards = TargetSet::all();
    for (const Test& test : llvm::make_filter_range(tests, [&](const Test& each) { return matters(each); }))
      for (const catalog::Target target : cards.list()) {
        for (size_t each = 0; each < path.size(); ++each)
          evaluators[each].assumed = [this, target](const Expr& expr) {
            return answer_of_card(expr, target.capability, unit_);
          };
        const auto value = evaluators[index].value_of(test.condition);
        if (!value || test.side != (*value != 0)) cards = cards - TargetSet(target);
      }
    for (size_t each = 0; each < path.size(); ++each) evaluators[each].assumed = nullptr;
    return cards;
  }

  // By any of the function's callers.
  TargetSet into(const FunctionDecl& function) {
    const llvm::ArrayRef<Site> callers = unit_.get<Launches>().callers_of(function);
    if (callers.empty() || entered_.size() > kMostCallers) return TargetSet::all();
    if (const auto [known, is_new] = entered_.try_emplace(&function); !is_new) return known->second;
    TargetSet cards;
    for (const Site& caller : callers)
      if (cards != TargetSet::all())
        cards |= at(caller, PathEvaluators(caller, unit_), 0) & into(*caller.function);
    return entered_[&function] = cards;
  }

 private:
  bool matters(const Test& test) const {
    if (!test.side) return unit_.get<CardQuestions>().asks(*test.condition);
    const auto is_size = [&](const Stmt& part) {
      return isa<DeclRefExpr>(part) && sizes_.contains(cast<DeclRefExpr>(part).getDecl());
    };
    // The status of a query says nothing about its answer. That of an opt-in does, if there is another way to
    // go.
    const auto is_status = [](const Stmt& part) { return named_by(part) == "cudaSuccess"; };
    if (contains(test.condition, is_status))
      return test.encloses && depends_on(*test.condition, unit_, [](const Stmt& part) {
               return named_by(part) == "cudaFuncSetAttribute";
             });
    const auto* comparison = dyn_cast<BinaryOperator>(test.condition->IgnoreParenImpCasts());
    return unit_.get<CardQuestions>().asks(*test.condition) ||
           (!(comparison && comparison->isEqualityOp()) && contains(test.condition, is_size) &&
            !is_emptiness_test(comparison));
  }

  // `n > 0`
  static bool is_emptiness_test(const BinaryOperator* comparison) {
    const auto* bound =
        comparison ? dyn_cast<IntegerLiteral>(comparison->getRHS()->IgnoreParenImpCasts()) : nullptr;
    return bound && bound->getValue().ule(1);
  }

  const UnitIndex& unit_;
  llvm::DenseSet<const Decl*> sizes_;
  llvm::DenseMap<const FunctionDecl*, TargetSet> entered_;
};

// Whether a branch on the way to the launch tests what the decision does, and may rule it out.
bool is_tested_again(const Launch& launch, const UnitIndex& unit) {
  const auto subject_of = [](const Stmt& part) -> const Decl* {
    if (const auto* member = dyn_cast<MemberExpr>(&part)) return member->getMemberDecl();
    const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_of(cast<Expr>(part)) : nullptr;
    return variable && !variable->isConstexpr() ? variable : nullptr;
  };
  llvm::DenseSet<const Decl*> subjects;
  depends_on(*launch.decision.condition, unit, [&](const Stmt& part) {
    if (const Decl* subject = subject_of(part)) subjects.insert(subject);
    return false;
  });
  // A helper's parameter has other names in its callers.
  const bool is_elsewhere = !unit.body(*launch.path.front().function).parent(*launch.decision.condition);
  return llvm::any_of(launch.path, [&](const Site& site) {
    return llvm::any_of(tests_before(site, unit), [&](const Test& test) {
      return is_elsewhere || site.function != launch.path.front().function ||
             depends_on(*test.condition, unit,
                        [&](const Stmt& part) { return subjects.contains(subject_of(part)); });
    });
  });
}

// The cards for which a case comes about.
TargetSet cards_deciding(const Launch& launch, const UnitIndex& unit) {
  if (!is_about_card(launch.decision, unit))
    return is_tested_again(launch, unit) ? TargetSet() : TargetSet::all();
  const PathEvaluators evaluators(launch.path, unit);
  TargetSet cards;
  for (const catalog::Target target : TargetSet::all().list()) {
    for (size_t site = 0; site < launch.path.size(); ++site)
      evaluators[site].assumed = [&](const Expr& expr) {
        return answer_of_card(expr, target.capability, unit);
      };
    if (has_sizes_of(launch, evaluators[0])) cards.insert(target);
  }
  return cards;
}

}  // namespace

std::vector<Test> tests_before(const Site& site, const UnitIndex& unit) {
  const Body& body = unit.body(*site.function);
  std::vector<Test> tests;
  for (const Stmt* inner = site.stmt; const Stmt* outer = body.parent(*inner); inner = outer) {
    if (const Choice choice = choice_of(*outer);
        choice.condition && (inner == choice.then || inner == choice.otherwise))
      tests.push_back({choice.condition, inner == choice.then, true});
    if (const auto* choice = dyn_cast<SwitchStmt>(outer)) tests.push_back({choice->getCond(), {}, true});
    if (const auto* block = dyn_cast<CompoundStmt>(outer);
        block && !isa_and_nonnull<SwitchStmt>(body.parent(*block)))
      llvm::append_range(tests, unit.get<CardQuestions>().exits_before(*inner, *block));
  }
  return tests;
}

bool is_about_card(const Decision& decision, const UnitIndex& unit) {
  return unit.get<CardQuestions>().asks(*decision.condition);
}

size_t card_query_steps(const UnitIndex& unit) { return unit.get<CardQuestions>().steps; }

bool names_card_property(const Stmt& stmt) {
  static const llvm::Regex pattern(
      "(^|_)(major|minor|cc|sm|arch|smpbo?)($|_|[0-9])|^(major|minor)|(major|minor)$|capabilit|(cuda|gpu|"
      "device|sm)_?arch|(sm|ptx|compute)_?version|"
      "is_?(sm[0-9]|volta|turing|ampere|ada|hopper|blackwell)|cudaDevAttr|occupancy|multi_?processor|(shared|"
      "smem).*(per_?block|limit|opt_?in)|"
      "max_?(dynamic_?)?(shared|smem)_?(mem|memory|size|bytes)?$|max(ThreadsPerBlock|ThreadsDim|GridSize)",
      llvm::Regex::IgnoreCase);
  const llvm::StringRef name = named_by(stmt);
  if (name.empty()) return false;
  thread_local llvm::StringMap<bool> answers;
  const auto [answer, is_new] = answers.try_emplace(name);
  if (is_new) answer->second = pattern.match(name);
  return answer->second;
}

bool depends_on(const Expr& expr, const UnitIndex& unit, llvm::function_ref<bool(const Stmt&)> test) {
  llvm::SetVector<const Stmt*> sources;
  sources.insert(&expr);
  const auto visit = [&](const Stmt& part) {
    const Decl* decl = isa<DeclRefExpr>(part)  ? cast<DeclRefExpr>(part).getDecl()
                       : isa<MemberExpr>(part) ? cast<MemberExpr>(part).getMemberDecl()
                                               : nullptr;
    if (const auto* function = dyn_cast_or_null<FunctionDecl>(decl);
        function && unit.parsed().in_project(function->getLocation()) && !frontend::is_kernel(*function))
      sources.insert(function->getBody());
    if (const auto* variable = dyn_cast_or_null<VarDecl>(decl)) {
      sources.insert(variable->getAnyInitializer());
      if (const Body* body = body_around(*variable, unit))
        for (const Expr* write : body->uses(*variable).writes) sources.insert(writer_of(*write, *body));
    }
    return test(part);
  };
  for (size_t next = 0; next < std::min(sources.size(), kMostSources); ++next)
    if (contains(sources[next], visit)) return true;
  return false;
}

TargetSet cards_reaching(const Launch& launch, const UnitIndex& unit) {
  Reach reach(launch, unit);
  const PathEvaluators evaluators(launch.path, unit);
  TargetSet cards = reach.into(*launch.path.back().function);
  if (launch.decision.condition) cards &= cards_deciding(launch, unit);
  for (size_t index = 0; index < launch.path.size(); ++index)
    cards &= reach.at(launch.path, evaluators, index);
  return cards;
}

}  // namespace kernfit::analysis
