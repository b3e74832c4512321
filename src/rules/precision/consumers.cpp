// The values of a long kernel go the same ways: in a recurrence, each passes through all later statements. So
// a step is worked out once, and kept as a node of a graph that each site searches.
#include "rules/precision/consumers.h"

#include <llvm/ADT/MapVector.h>

#include <deque>

#include "base/error.h"
#include "rules/precision/aliases.h"
#include "rules/precision/flows.h"

namespace kernfit::rules {
namespace {

using namespace clang;
using numerics::Demand;

// Of the search for one site.
constexpr size_t kMostSteps = 20000;
constexpr size_t kMostEdges = 2000000;
// A graph that has grown to about 40 MB starts afresh.
constexpr size_t kMostKeptNodes = 100000;
constexpr size_t kMostKeptEdges = 8000000;

// Numbers keys from 0, as they first come.
template <class Map>
unsigned number_in(Map& numbers, const typename Map::key_type& key) {
  return numbers.try_emplace(key, numbers.size()).first->second;
}

std::string line_of(const report::Location& where, const Trail& trail) {
  const bool is_elsewhere = where.file != trail.body.parsed().locate(trail.root.getSourceRange()).file;
  return formatted("line {0}{1}", where.line,
                   is_elsewhere ? " of " + llvm::StringRef(where.file).rsplit('/').second.str() : "");
}

}  // namespace

class FlowGraph {
 public:
  bool is_full() const { return nodes_.size() > kMostKeptNodes || edges_ > kMostKeptEdges; }

  Consumers search(Trail& trail) {
    Search search{trail, ++searches_};
    take(numbered(first_step(trail), trail), search);
    for (size_t steps = 0; !search.pending.empty() && search.result.demand != Demand::exact;) {
      Node& node = nodes_[search.pending.pop_back_val().node];
      // Nothing further can lower a fix that already rests on such a use.
      if (node.flow.is_possible_only && search.has_possible_use) continue;
      if (node.flow.expr && (steps >= kMostSteps || search.edges > kMostEdges)) {
        take(numbered(last_step(node.flow, trail), trail), search);
        continue;
      }
      if (std::exchange(visits_[node.place], search.number) == search.number) continue;
      ++steps;
      if (!is_known(node, trail)) node.step = numbered(step_from(node.flow, trail), trail);
      take(*node.step, search);
    }
    for (const auto& [first, lines] : llvm::make_second_range(search.tallies)) {
      const Assumption& assumption = assumptions_[first];
      (assumption.only_if_cancelled ? search.result.assumptions_if_cancelled : search.result.assumptions)
          .push_back(formatted(
              assumption.text.str().c_str(),
              line_of(assumption.where, trail) + (lines > 1 ? formatted(" (and {0} more)", lines - 1) : "")));
    }
    return std::move(search.result);
  }

 private:
  // Flows that differ only in their outer calls have one place, which a search visits once.
  struct Edge {
    unsigned node;
    unsigned place;
  };

  // A step whose flows and assumptions are given by their numbers.
  struct NumberedStep {
    llvm::SmallVector<Edge, 1> next;
    llvm::SmallVector<unsigned, 0> assumptions;
    Step rest;
  };

  struct Node {
    Flow flow;
    unsigned place;
    const Stmt* user;
    std::optional<NumberedStep> step;
  };

  // On one line.
  struct Assumption : Step::Assumption {
    unsigned claim;  // shared by those that differ only in their line
    report::Location where;
    unsigned last_search = 0;
  };

  struct Tally {
    unsigned first = 0;  // assumption
    unsigned lines = 0;
  };

  struct Search {
    Trail& trail;
    unsigned number;
    Consumers result;
    llvm::SmallVector<Edge> pending;
    llvm::SmallMapVector<unsigned, Tally, 4> tallies;  // by claim
    bool has_possible_use = false;
    size_t edges = 0;
  };

  static bool is_known(const Node& node, const Trail& trail) {
    return node.step && node.step->rest.is_reusable && node.user != &trail.root &&
           llvm::all_of(node.step->rest.passed, [&](Outlet outlet) { return trail.passed.contains(outlet); });
  }

  Edge edge_to(const Flow& flow) {
    const void* holder = flow.expr ? static_cast<const void*>(flow.expr) : flow.left_in;
    const unsigned state = static_cast<unsigned>(flow.stage) * 8 + flow.came_round * 4 +
                           flow.is_possible_only * 2 + flow.in_later_launch;
    const unsigned place = number_in(
        places_, {holder, state, flow.stored_in, flow.calls.empty() ? nullptr : flow.calls.back().first});
    visits_.resize(places_.size());
    const unsigned node = number_in(node_numbers_, {place, flow.body, number_in(call_stacks_, flow.calls)});
    if (node == nodes_.size())
      nodes_.push_back({flow, place, flow.expr ? flow.body->parent(*flow.expr) : nullptr});
    return {node, place};
  }

  unsigned number_of(const Step::Assumption& assumption, const Trail& trail) {
    const unsigned claim = number_in(claims_, {assumption.text, assumption.only_if_cancelled});
    report::Location where = trail.body.parsed().locate(assumption.at->getSourceRange());
    const unsigned number = number_in(assumption_numbers_, {claim, where.line, where.file});
    if (number == assumptions_.size()) assumptions_.push_back({assumption, claim, std::move(where)});
    return number;
  }

  NumberedStep numbered(Step step, const Trail& trail) {
    NumberedStep result;
    for (const Flow& flow : std::exchange(step.next, {})) result.next.push_back(edge_to(flow));
    for (const Step::Assumption& assumption : std::exchange(step.assumptions, {}))
      result.assumptions.push_back(number_of(assumption, trail));
    edges_ += result.next.size();
    result.rest = std::move(step);
    return result;
  }

  void take(const NumberedStep& step, Search& search) {
    const Demands& more = step.rest.demands;
    Consumers& result = search.result;
    result.demand = std::max(result.demand, more.demand);
    for (const auto flag : {&Demands::is_truncated, &Demands::is_growing_phase, &Demands::minds_sign,
                            &Demands::is_added, &Demands::updates_in_place})
      result.*flag |= more.*flag;
    if (const Expr* use = step.rest.exact_use)
      result.use = formatted("{0} ({1})", more.use,
                             line_of(search.trail.body.parsed().locate(use->getSourceRange()), search.trail));
    for (const unsigned number : step.assumptions) {
      Assumption& assumption = assumptions_[number];
      if (std::exchange(assumption.last_search, search.number) == search.number) continue;
      const auto [tally, is_new] = search.tallies.try_emplace(assumption.claim, Tally{number});
      ++tally->second.lines;
      search.has_possible_use |= is_new && assumption.text == kPossibleUse;
    }
    search.edges += step.next.size();
    for (const Edge edge : step.next)
      if (visits_[edge.place] != search.number) search.pending.push_back(edge);
  }

  std::deque<Node> nodes_;
  std::vector<unsigned> visits_;  // the last search that came to each place
  std::vector<Assumption> assumptions_;
  llvm::DenseMap<std::tuple<const void*, unsigned, const Expr*, const CallExpr*>, unsigned> places_;
  llvm::DenseMap<std::tuple<unsigned, const Body*, unsigned>, unsigned> node_numbers_;
  std::map<Flow::Calls, unsigned> call_stacks_;
  std::map<std::pair<llvm::StringRef, bool>, unsigned> claims_;
  std::map<std::tuple<unsigned, unsigned, std::string>, unsigned> assumption_numbers_;
  size_t edges_ = 0;
  unsigned searches_ = 0;
};

SharedAnalyses::SharedAnalyses(const flags::CompileFlags& flags)
    : stated_(flags::stated_ranges(flags.macros)), relocatable_(flags.relocatable) {}

SharedAnalyses::~SharedAnalyses() = default;

Consumers SharedAnalyses::consumers_of(const Site& site, const Body& body) {
  if (!flows_ || flows_->is_full()) flows_ = std::make_unique<FlowGraph>();
  Trail trail{site, body, *this};
  return flows_->search(trail);
}

llvm::ArrayRef<UnitIndex::Call> SharedAnalyses::indirect_calls(const frontend::Parsed& parsed) {
  if (indirect_calls_) return *indirect_calls_;
  indirect_calls_.emplace();
  for (const frontend::Function& function : parsed.functions)
    walk(function.device && !function.decl->isDependentContext() ? function.decl->getBody() : nullptr,
         [&](const Stmt& stmt) {
           if (const auto* call = dyn_cast<CallExpr>(&stmt); call && is_indirect(*call))
             indirect_calls_->push_back({function.decl, call});
           return !isa<LambdaExpr>(stmt);
         });
  return *indirect_calls_;
}

const numerics::Input& SharedAnalyses::describe(const Expr& value, const Body& body) {
  const auto [known, is_new] = described_.try_emplace({&value, &body});
  if (is_new) known->second = of(body).describe(value);
  return known->second;
}

}  // namespace kernfit::rules
