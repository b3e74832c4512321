#include "analysis/threads/intrinsics.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Basic/CharInfo.h>

namespace kernfit::analysis {

using namespace clang;

Intrinsic classify(const FunctionDecl& callee, const frontend::Parsed& parsed) {
  if (!callee.isImplicit() && parsed.in_project(callee.getLocation()))
    return callee.isDefaulted() ? Intrinsic::pure : Intrinsic::opaque;
  if (!callee.getIdentifier())
    return callee.getOverloadedOperator() == OO_Call ? Intrinsic::opaque : Intrinsic::pure;
  const llvm::StringRef name = callee.getName();
  const auto starts_with_any = [&](std::initializer_list<llvm::StringRef> starts) {
    return llvm::any_of(starts, [&](llvm::StringRef start) { return name.starts_with(start); });
  };
  if (!callee.getDeclContext()->getRedeclContext()->isTranslationUnit()) {
    if (callee.getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace()) return Intrinsic::pure;
    // Of cooperative groups: `block.sync()` and `sync(block)`.
    const auto* method = dyn_cast<CXXMethodDecl>(&callee);
    const CXXRecordDecl* group =
        method ? method->getParent()
        : callee.getNumParams() == 1
            ? callee.getParamDecl(0)->getType().getNonReferenceType()->getAsCXXRecordDecl()
            : nullptr;
    if (name == "sync" && group && group->getName() == "thread_block") return Intrinsic::barrier;
    // CUB's BlockScan and BlockReduce have a barrier inside, unless the block is one warp.
    if (method && llvm::is_contained({"BlockScan", "BlockReduce"}, group->getName()) &&
        method->getAccess() == AS_public)
      return Intrinsic::barrier;
    if (starts_with_any({"this_thread_block", "this_grid"})) return Intrinsic::pure;
    return name == "thread_rank" ? Intrinsic::per_thread : Intrinsic::opaque;
  }
  if (parsed.ast.getLangOpts().OpenCL) {
    if (name == "barrier" || name == "work_group_barrier") return Intrinsic::barrier;
    if (starts_with_any({"sub_group_", "work_group_", "wait_group_", "intel_sub_group"}))
      return Intrinsic::opaque;
    return starts_with_any({"atom", "get_sub_group", "get_local_linear", "get_global_linear"})
               ? Intrinsic::per_thread
               : Intrinsic::pure;
  }
  if (name.starts_with("__syncthreads")) return Intrinsic::barrier;
  if (starts_with_any({"__barrier", "__mbarrier", "__cluster_barrier", "__nvvm_"})) return Intrinsic::opaque;
  if (name == "__syncwarp" || (name.starts_with("__") && name.ends_with("_sync")))
    return Intrinsic::warp_sync;
  if (name.starts_with("__shfl") ||
      llvm::is_contained({"__any", "__all", "__ballot", "any", "all", "ballot"}, name))
    return Intrinsic::legacy_warp;
  return starts_with_any({"atomic", "__nv_atomic", "clock", "curand", "malloc", "__activemask"})
             ? Intrinsic::per_thread
             : Intrinsic::pure;
}

bool takes_whole_block(const CallExpr& call) {
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(call.getDirectCallee());
  if (!method || !method->getIdentifier()) return false;
  const llvm::StringRef owner = method->getParent()->getName();
  // One more argument would be the number of threads that take part.
  if (owner == "BlockReduce") return call.getNumArgs() == (method->getName() == "Sum" ? 1 : 2);
  // After its input and output, a scan may have the block's total or a callback for it.
  return owner == "BlockScan" && method->getNumParams() > 2 &&
         method->parameters().back()->getType()->isReferenceType();
}

std::vector<LegacyInstruction> legacy_instructions(llvm::StringRef ptx) {
  std::vector<LegacyInstruction> found;
  for (const llvm::StringRef opcode : {"shfl.", "vote."}) {
    for (size_t at = ptx.find(opcode); at != llvm::StringRef::npos; at = ptx.find(opcode, at + 1)) {
      const llvm::StringRef before = ptx.take_front(at);
      const llvm::StringRef instruction =
          ptx.drop_front(at).take_until([](char c) { return c == ';'; }).rtrim();
      if (instruction.take_until(isWhitespace).contains(".sync") ||
          (at && isAsciiIdentifierContinue(before.back())) ||
          before.substr(before.rfind('\n') + 1).contains("//"))
        continue;
      found.push_back({at + opcode.size() - 1, at + instruction.size(),
                       before.substr(before.rfind(';') + 1).contains('@')});
    }
  }
  return found;
}

bool is_legacy_warp_operation(const Stmt& stmt, const frontend::Parsed& parsed) {
  if (const auto* assembly = dyn_cast<GCCAsmStmt>(&stmt))
    return !legacy_instructions(assembly->getAsmString()).empty();
  const auto* call = dyn_cast<CallExpr>(&stmt);
  return call && call->getDirectCallee() &&
         classify(*call->getDirectCallee(), parsed) == Intrinsic::legacy_warp;
}

}  // namespace kernfit::analysis
