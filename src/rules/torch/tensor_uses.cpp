// Follows each tensor parameter of a function, and its data pointer, to the kernels and calls that get them.

#include <clang/AST/ASTContext.h>

#include "base/error.h"
#include "frontend/passes/kernel_instances.h"
#include "rules/torch/function_code.h"

namespace kernfit::rules::torch {
namespace {

using clang::CallExpr;
using clang::Expr;
using llvm::dyn_cast_or_null;
using llvm::StringRef;
using report::Safety;

constexpr int kMaxAliases = 4;

// These neither look at the strides nor change them. `contiguous` gives another tensor.
bool ignores_strides(StringRef method) {
  return method.starts_with("new_") || method.starts_with("sym_") ||
         llvm::is_contained({"contiguous",   "defined",    "device", "dim",     "dtype",
                             "element_size", "get_device", "is_cpu", "is_cuda", "is_floating_point",
                             "itemsize",     "ndimension", "numel",  "options", "scalar_type",
                             "size",         "sizes",      "type",   "zero_",   "fill_"},
                            method);
}

std::optional<unsigned> position_in(const CallExpr& call, const Expr& argument) {
  const auto found = llvm::find(call.arguments(), &argument);
  if (found == call.arg_end()) return std::nullopt;
  return std::distance(call.arg_begin(), found);
}

// Whether a kernel visibly goes past the first element of a pointer parameter. Flags and scale factors are
// tensors of one element, whose strides do not matter.
bool is_indexed(const clang::FunctionDecl* function, unsigned position, const analysis::UnitIndex& index,
                int depth = 0) {
  const clang::FunctionDecl* definition = function ? function->getDefinition() : nullptr;
  if (!definition || !definition->getBody() || position >= definition->getNumParams() || depth > kMaxAliases)
    return false;
  const analysis::Body& body = index.body(*definition);
  const analysis::Uses& uses = body.uses(*definition->getParamDecl(position));
  return uses.stepped || !uses.assignments.empty() || llvm::any_of(uses.reads, [&](const Expr* read) {
           const clang::Stmt* user = body.parent(*read);
           for (; llvm::isa_and_nonnull<clang::CastExpr, clang::ParenExpr>(user); user = body.parent(*user))
             read = llvm::cast<Expr>(user);
           if (const auto* sum = dyn_cast_or_null<clang::BinaryOperator>(user)) return sum->isAdditiveOp();
           if (const auto* call = dyn_cast_or_null<CallExpr>(user); call && position_in(*call, *read))
             return is_indexed(call->getDirectCallee(),
                               *position_in(*call, *read) - llvm::isa<clang::CXXOperatorCallExpr>(call),
                               index, depth + 1);
           const auto* element = dyn_cast_or_null<clang::ArraySubscriptExpr>(user);
           return element && !llvm::isa<clang::IntegerLiteral>(element->getIdx()->IgnoreImpCasts());
         });
}

class Follower {
 public:
  // `tensor` is a parameter, or a local that has its strides.
  Follower(const FunctionCode& code, const clang::VarDecl& tensor, unsigned position,
           const llvm::DenseMap<const clang::Stmt*, HostCall*>& calls)
      : code_(code), tensor_(tensor), calls_(calls), result_{position, tensor.getNameAsString()} {
    for (const clang::DeclRefExpr* use : code.uses(tensor))
      result_.may_handle_strides |= !follow_tensor(*use);
    if (result_.may_handle_strides || !llvm::isa<clang::ParmVarDecl>(tensor)) return;
    if (is_copied_ && result_.raw_read.line == 0) follow_likenesses();
  }

  const TensorParameter& result() const { return result_; }
  bool is_launched_with() const { return is_launched_with_; }
  // Whether its data is used as a plain array, with no care for its strides.
  bool is_raw() const {
    return !result_.may_handle_strides && (!pointers_.empty() || result_.raw_read.line != 0);
  }

  // Tensors that are strided alike, as `x` and Python's `empty_like(x)` are, may go right together in a
  // kernel. A copy of just one of them would end that.
  std::optional<report::Fix> fix_among(llvm::ArrayRef<Follower> all) const {
    const auto is_other = [&](const Follower& one) { return &one != this && one.is_raw(); };
    std::optional<report::Fix> made =
        fix(llvm::none_of(all, [&](const Follower& one) { return is_other(one) && one.may_be_written_; }));
    if (made && made->safety == Safety::safe && llvm::any_of(all, is_other)) {
      made->safety = Safety::likely;
      made->assumption = "the kernel's other inputs are contiguous too";
    }
    return made;
  }
  bool gives_data() const { return gives_data_; }

 private:
  // `y = empty_like(x)` has the strides of x, though the kernel reads `x.contiguous()`.
  void follow_likenesses() {
    const llvm::DenseMap<const clang::Stmt*, HostCall*> no_calls;
    for (const clang::VarDecl* local : code_.locals) {
      if (!llvm::is_contained(likenesses_, local->getInit())) continue;
      const TensorParameter made = Follower(code_, *local, result_.position, no_calls).result();
      if (made.may_handle_strides || made.raw_read.line == 0) continue;
      result_.raw_read = made.raw_read;
      result_.likeness = made.name;
    }
  }

  // False if the use is not understood.
  bool follow_tensor(const clang::DeclRefExpr& use) {
    const Expr& tensor = code_.with_wrappers(use);
    const clang::Stmt* user = code_.parent(tensor);
    if (const auto* member = dyn_cast_or_null<clang::MemberExpr>(user)) return follow_method(use, *member);
    if (const auto* construction = dyn_cast_or_null<clang::CXXConstructExpr>(user))
      return construction->getConstructor()->getParent()->getName() == "TensorArg" &&
             llvm::none_of(code_.calls,
                           [](const CallExpr* call) { return callee_name(*call).contains("Contiguous"); });
    if (llvm::isa_and_nonnull<clang::ReturnStmt, clang::InitListExpr>(user) &&
        !llvm::isa<clang::ParmVarDecl>(tensor_))
      return true;
    const auto* call = dyn_cast_or_null<CallExpr>(user);
    const auto position = call ? position_in(*call, tensor) : std::nullopt;
    if (!position) return false;
    if (HostCall* summary = calls_.lookup(call)) {
      summary->tensors.emplace_back(result_.position, *position);
      may_be_written_ = true;
      return true;
    }
    const auto is_written = [](const Expr* argument) {
      return !llvm::isa<clang::CXXDefaultArgExpr>(argument);
    };
    if (callee_name(*call).ends_with("_like") && llvm::count_if(call->arguments(), is_written) == 1)
      likenesses_.push_back(&code_.with_wrappers(*call));
    lends_strides_ |= callee_name(*call).ends_with("_like");
    return callee_name(*call).ends_with("_like") || callee_name(*call) == "device_of";
  }

  bool follow_method(const clang::DeclRefExpr& use, const clang::MemberExpr& member) {
    const auto* call = dyn_cast_or_null<CallExpr>(code_.parent(member));
    const StringRef name = call ? callee_name(*call) : "";
    if (name.ends_with("data_ptr") || (name == "data" && call->getType()->isPointerType())) {
      pointers_.push_back(&use);
      follow_pointer(*call, code_.parsed().locate(call->getSourceRange()), 0);
      return true;
    }
    const bool is_accessor = name.contains("accessor");
    gives_data_ |= is_accessor || name == "contiguous";
    is_copied_ |= name == "contiguous";
    may_be_written_ |= is_accessor || name.ends_with("_");
    return is_accessor || ignores_strides(name);
  }

  void follow_pointer(const Expr& pointer, const report::Location& where, int aliases) {
    const Expr& value = code_.with_wrappers(pointer);
    const clang::Stmt* user = code_.parent(value);
    if (const auto* sum = dyn_cast_or_null<clang::BinaryOperator>(user); sum && sum->isAdditiveOp())
      return follow_pointer(*sum, where, aliases);
    if (const auto* choice = dyn_cast_or_null<clang::ConditionalOperator>(user);
        choice && choice->getCond() != &value)
      return follow_pointer(*choice, where, aliases);
    if (const auto* call = dyn_cast_or_null<CallExpr>(user)) return pass_pointer(*call, value, where);
    const auto alias =
        llvm::find_if(code_.locals, [&](const clang::VarDecl* local) { return local->getInit() == &value; });
    if (alias == code_.locals.end() || aliases == kMaxAliases) {
      may_be_written_ = true;
      return;
    }
    is_kept_ = true;
    for (const clang::DeclRefExpr* use : code_.uses(**alias)) follow_pointer(*use, where, aliases + 1);
  }

  void pass_pointer(const CallExpr& call, const Expr& pointer, const report::Location& where) {
    const clang::QualType type = pointer.getType();
    may_be_written_ |= !type->isPointerType() || !type->getPointeeType().isConstQualified();
    // Either side of a copy may be on the host.
    gives_data_ |= !callee_name(call).contains_insensitive("memcpy");
    is_launched_with_ |= code_.launch_of(&call) != nullptr;
    if (HostCall* summary = calls_.lookup(&call)) summary->pointers.emplace_back(result_.position, where);
    if (!code_.launch_of(&call) || result_.raw_read.line != 0) return;
    // A kernel that is defined elsewhere, or launched through a pointer, is taken to index what it is given.
    const clang::FunctionDecl* kernel = call.getDirectCallee();
    const auto position = position_in(call, pointer);
    if (kernel && frontend::is_repeated_instance(*kernel)) return;
    if (position && (!kernel || !kernel->hasBody() || is_indexed(kernel, *position, code_.context.index)))
      result_.raw_read = where;
  }

  // A contiguous copy serves for an input. An output has to be refused, as the copy would take the results.
  std::optional<report::Fix> fix(bool may_copy) const {
    may_copy &= !may_be_written_;
    const std::string& name = result_.name;
    const clang::QualType type = tensor_.getType();
    if (may_copy && !type->isReferenceType() && !type.isConstQualified()) {
      const std::string statement = formatted("{0} = {0}.contiguous();", name);
      return code_.make_fix({Safety::safe, "", statement}, code_.insert_at_start(statement));
    }
    // The copy lives until the launch has been queued, which is enough for PyTorch's allocator.
    const bool is_one_place = llvm::all_of(pointers_, [&](const Expr* use) {
      return code_.parsed().locate(use->getSourceRange()) ==
             code_.parsed().locate(pointers_[0]->getSourceRange());
    });
    if (may_copy && !is_kept_ && !lends_strides_ && is_one_place)
      if (const auto extent = analysis::extent_of(pointers_[0]->getSourceRange(), code_.parsed()))
        return code_.make_fix({Safety::safe, "", name + ".contiguous()"},
                              analysis::Splice{{extent->file, extent->end, extent->end}, ".contiguous()"});
    const std::string statement =
        formatted("TORCH_CHECK({0}.is_contiguous(), \"{0} must be contiguous\");", name);
    report::Fix check{Safety::likely, "", statement};
    check.assumption = "callers would rather get an error than pass a strided tensor";
    return code_.make_fix(std::move(check), code_.insert_at_start(statement));
  }

  const FunctionCode& code_;
  const clang::VarDecl& tensor_;
  const llvm::DenseMap<const clang::Stmt*, HostCall*>& calls_;
  TensorParameter result_;
  std::vector<const Expr*> pointers_;  // the `x` of each `x.data_ptr()`
  std::vector<const Expr*> likenesses_;
  bool is_copied_ = false;
  bool gives_data_ = false;
  bool is_launched_with_ = false;
  bool may_be_written_ = false;
  bool is_kept_ = false;        // its pointer is, in a variable
  bool lends_strides_ = false;  // to a new tensor, as in empty_like
};

}  // namespace

const clang::ParmVarDecl* follow_tensors(const FunctionCode& code, HostFunction& summary,
                                         const llvm::DenseMap<const clang::Stmt*, HostCall*>& calls) {
  // A kernel for another layout is meant to be given tensors that are not contiguous.
  const std::string text =
      code.parsed().text(clang::CharSourceRange::getTokenRange(code.function.getSourceRange())).lower();
  const bool has_own_layout = llvm::any_of(
      std::array{"channelslast", "channels_last", "c_last", "nhwc", "col_major", "colmajor", "column_major"},
      [&](StringRef word) { return StringRef(text).contains(word); });
  const clang::ParmVarDecl* first = nullptr;
  const clang::ParmVarDecl* first_in_launch = nullptr;
  std::vector<Follower> followers;
  for (const clang::ParmVarDecl* parameter : code.function.parameters()) {
    if (!is_tensor(parameter->getType())) continue;
    followers.emplace_back(code, *parameter, parameter->getFunctionScopeIndex(), calls);
    if (!first && followers.back().gives_data()) first = parameter;
    if (!first_in_launch && followers.back().is_launched_with()) first_in_launch = parameter;
  }
  for (const Follower& follower : followers) {
    TensorParameter& tensor = summary.tensors.emplace_back(follower.result());
    tensor.may_handle_strides |= has_own_layout;
    if (follower.is_raw()) tensor.fix = follower.fix_among(followers);
  }
  return first_in_launch ? first_in_launch : first;
}

}  // namespace kernfit::rules::torch
