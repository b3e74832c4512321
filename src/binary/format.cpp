#include "binary/format.h"

#include <llvm/ADT/STLExtras.h>

#include "base/text.h"
#include "binary/cubin.h"
#include "binary/fatbin.h"
#include "binary/ptx.h"

namespace kernfit::binary {
namespace {

using namespace std::string_view_literals;

using base::starts_with_any;

}  // namespace

Format identify(Input& input) {
  const auto elf = read_elf_header(input);
  if (elf) return cubin_image(*elf) ? Format::cubin : Format::elf;
  const llvm::StringRef head = input.at(0, 4096);
  if (head.starts_with("\177ELF"))
    return head.size() < sizeof(ElfHeader) ? Format::elf : Format::other_object;
  if (head.starts_with(kContainerMagic.take_front(4))) return Format::fatbin;
  if (starts_with_any(head, {"!<arch>\n", "!<thin>\n"})) return Format::ar;
  const bool is_compressed =
      starts_with_any(head, {"\x1F\x8B\x08", "BZh", "\3757zXZ", "\x28\xB5\x2F\xFD", "\x04\x22\x4D\x18"});
  if (is_compressed || starts_with_any(head, {"PK\3\4", "PK\5\6"}) || head.substr(257).starts_with("ustar"))
    return Format::archive;
  if (head.starts_with("MZ") && head.contains('\0')) return Format::pe;
  // COFF for x86-64 and Arm64, its /bigobj form, and Mach-O.
  if (starts_with_any(head, {"\x64\x86", "\x64\xAA", "\0\0\xFF\xFF"sv, "\xCF\xFA\xED\xFE"}))
    return Format::other_object;
  return ptx_image(head) ? Format::ptx : Format::unknown;
}

}  // namespace kernfit::binary
