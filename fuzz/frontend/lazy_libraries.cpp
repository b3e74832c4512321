#include "frontend/lazy/lazy_libraries.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/Basic/TargetOptions.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <clang/Lex/ModuleLoader.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "frontend/parser/nvcc_syntax.h"

namespace {

// The reader gives up by ending its process, after which the file is parsed in full.
struct GaveUp {};

void read_as_library(llvm::StringRef text, bool keep_bodies) {
  clang::DiagnosticOptions diagnostic_options;
  clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), diagnostic_options,
                                       new clang::IgnoringDiagConsumer);
  clang::FileManager files({}, llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>());
  clang::SourceManager sources(diagnostics, files);
  sources.setMainFileID(
      sources.createFileID(llvm::MemoryBuffer::getMemBufferCopy(text), clang::SrcMgr::C_System));
  clang::TargetOptions target_options;
  target_options.Triple = "x86_64-linux-gnu";
  const llvm::IntrusiveRefCntPtr target(clang::TargetInfo::CreateTargetInfo(diagnostics, target_options));
  const clang::LangOptions language = kernfit::frontend::raw_language();
  const clang::HeaderSearchOptions search_options;
  clang::HeaderSearch headers(search_options, sources, diagnostics, language, target.get());
  clang::PreprocessorOptions options;
  options.DisablePragmaDebugCrash = true;
  clang::TrivialModuleLoader modules;
  clang::Preprocessor preprocessor(options, diagnostics, language, sources, headers, modules);
  preprocessor.Initialize(*target);

  kernfit::frontend::LazyLibraries libraries(preprocessor, keep_bodies);
  preprocessor.EnterMainSourceFile();
  libraries.read();
  // Half of the names, and then the rest, as a prelude's and a file's would come.
  for (const size_t half : {0, 1}) {
    kernfit::frontend::Tokens names;
    for (const auto& entry : preprocessor.getIdentifierTable())
      if (entry.first().size() % 2 == half)
        names.emplace_back(kernfit::frontend::make_token(clang::tok::identifier, {}))
            .setIdentifierInfo(entry.second);
    libraries.expect(names);
    libraries.take_needed();
  }
}

}  // namespace

// LLVM's allocator would poison memory in our code, and hand it out in Clang's, which lacks the sanitizer.
// Giving up leaks its message.
extern "C" const char* __asan_default_options() { return "allow_user_poisoning=0:detect_leaks=0"; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const llvm::ScopedFatalErrorHandler handler([](void*, const char*, bool) { throw GaveUp(); });
  try {
    read_as_library({reinterpret_cast<const char*>(data), size}, /*keep_bodies=*/size % 2 == 1);
  } catch (const GaveUp&) {
    return -1;
  }
  return 0;
}
