// Reads the input as C and as Python, and tries every map from a kernel back to it.

#include <cstdint>
#include <cstdlib>

#include "embedded/cuda.h"
#include "embedded/edits.h"
#include "embedded/kernels.h"
#include "embedded/launch_sizes.h"
#include "embedded/opencl.h"

namespace {

using namespace kernfit;

void require(bool condition) {
  if (!condition) std::abort();
}

void try_edit(llvm::StringRef source, const embedded::HostFile& file, const embedded::Text& text,
              const report::Edit& edit) {
  for (const report::Edit& mapped :
       embedded::host_edits(source, file, text, edit).value_or(std::vector<report::Edit>()))
    require(mapped.offset + mapped.length <= source.size());
}

void try_program(llvm::StringRef source, const embedded::HostFile& file, const embedded::Program& program) {
  const llvm::StringRef bytes = program.text.bytes();
  for (const embedded::Piece& piece : program.text.pieces()) {
    require(piece.source.end() <= source.size());
    if (piece.kind == embedded::Piece::Kind::copied)
      require(source.substr(piece.source.offset, piece.source.length) ==
              bytes.substr(piece.bytes.offset, piece.bytes.length));
  }
  for (size_t offset = 0; offset < bytes.size(); offset += 1 + bytes.size() / 16) {
    require(program.text.source_of({offset, 5}).end() <= source.size());
    try_edit(source, file, program.text, {.offset = offset, .length = offset % 4, .text = "f\n"});
  }
  for (const embedded::LostNewline& lost : program.lost_newlines)
    try_edit(source, file, program.written, {.offset = lost.offset, .text = "\n"});
  try_edit(source, file, program.text, embedded::prepend_directive(bytes, "#pragma x"));
  embedded::opencl::KernelIndex(bytes).look_up("k");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const llvm::StringRef source(reinterpret_cast<const char*>(data), size);
  embedded::opencl::may_hold_program(source);
  embedded::opencl::is_quoted_program(source);
  for (const embedded::Language language : {embedded::Language::c, embedded::Language::python}) {
    embedded::cuda::may_hold_program(source, language);
    for (const embedded::LaunchSize& found : embedded::launch_sizes(source, language))
      require(found.where.end() <= size);
    if (const auto cuda =
            llvm::expectedToOptional(embedded::read_host_file(source, language, embedded::cuda::language())))
      for (const embedded::Program& program : cuda->programs)
        try_program(source, *cuda,
                    {.text = embedded::cuda::complete(program, program.builds.front(), source).text});
    const auto file =
        llvm::expectedToOptional(embedded::read_host_file(source, language, embedded::opencl::language()));
    if (!file) continue;
    for (const embedded::Program& program : file->programs) try_program(source, *file, program);
    for (const embedded::StrayDirective& stray : file->stray_directives) require(stray.span.end() <= size);
  }
  return 0;
}
