#include "frontend/passes/inline_ptx.h"

#include <clang/AST/Stmt.h>
#include <llvm/ADT/StringExtras.h>

#include "base/error.h"
#include "catalog/features.h"

namespace kernfit::frontend {
namespace {

using llvm::StringRef;

// Every opcode of this toolkit and those before it.
constexpr catalog::Version kOpcodesToolkit{13, 0};
constexpr StringRef kOpcodes =
    " abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev brkpt "
    "brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a "
    "elect ex2 exit fence fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad "
    "mad24 madc mapa match max mbarrier membar min mma mov movmatrix mul mul24 multimem nanosleep neg not "
    "or pmevent popc prefetch prefetchu prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf "
    "shfl shl shr sin slct sqrt st stackrestore stacksave stmatrix sub subc suld suq sured sust szext "
    "tanh tcgen05 tensormap testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 "
    "vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma "
    "wmma xor ";

// Instructions whose operands all have the instruction's type, by how many they take.
constexpr std::pair<size_t, StringRef> kArithmetic[] = {
    {2, " abs brev cos ex2 lg2 mov neg not rcp rsqrt sin sqrt tanh "},
    {3, " add addc and div mul or rem sub subc xor "},
    {4, " fma mad madc selp "}};
// With any other modifier, their operands may differ.
constexpr StringRef kPlainModifiers = " approx cc ftz full hi lo rm rn rp rz sat ";

bool lists(StringRef words, StringRef word) { return words.contains((" " + word + " ").str()); }

// 32 for "f32"; 0 for what is not such a type.
int bits_of_type(StringRef modifier) {
  int bits = 0;
  return modifier.size() == 3 && StringRef("bsuf").contains(modifier.front()) &&
                 !modifier.drop_front().getAsInteger(10, bits)
             ? bits
             : 0;
}

// That of the register that "%2" stands for; 0 for any other operand.
int bits_of_operand(StringRef operand, const clang::GCCAsmStmt& assembly) {
  unsigned number = 0;
  const unsigned outputs = assembly.getNumOutputs();
  if (!operand.consume_front("%") || operand.getAsInteger(10, number) ||
      number >= outputs + assembly.getNumInputs())
    return 0;
  const std::string constraint =
      number < outputs ? assembly.getOutputConstraint(number) : assembly.getInputConstraint(number - outputs);
  return bits_of_constraint(StringRef(constraint).ltrim("=+&"));
}

std::optional<std::string> fault_of_arithmetic(StringRef instruction, StringRef operand_list, size_t count,
                                               const clang::GCCAsmStmt& assembly) {
  const auto parts = llvm::to_vector(llvm::split(instruction, '.'));
  const auto is_plain = [](StringRef modifier) { return lists(kPlainModifiers, modifier); };
  if (llvm::all_of(llvm::drop_begin(parts), is_plain))
    return formatted("'{0}' needs a type, such as .u32", instruction);
  const int bits = bits_of_type(parts.back());
  if (bits == 0 || !llvm::all_of(llvm::drop_begin(llvm::drop_end(parts)), is_plain) ||
      operand_list.contains('{'))
    return std::nullopt;
  if (lists(" mul mad ", parts.front()) && parts.back().front() != 'f' && parts.size() == 2)
    return formatted("'{0}' needs .lo, .hi or .wide", instruction);
  const auto operands = llvm::to_vector(llvm::split(operand_list, ','));
  if (operands.size() != count)
    return formatted("'{0}' takes {1} operands, and has {2}", instruction, count, operands.size());
  for (const StringRef operand : operands)
    if (const int given = bits_of_operand(operand.trim(), assembly); given != 0 && given != bits)
      return formatted("'{0}' takes registers of {1} bits, and {2} has {3}", instruction, bits,
                       operand.trim(), given);
  return std::nullopt;
}

}  // namespace

int bits_of_constraint(StringRef letter) {
  return letter == "h" ? 16 : letter == "r" || letter == "f" ? 32 : letter == "l" || letter == "d" ? 64 : 0;
}

bool is_ptx(const clang::GCCAsmStmt& assembly) {
  const std::string text = assembly.getAsmString();
  return llvm::any_of(catalog::instructions_in(text), [](StringRef instruction) {
    return lists(kOpcodes, instruction.split('.').first) && bits_of_type(instruction.rsplit('.').second) != 0;
  });
}

std::optional<std::string> fault_of_ptx(const clang::GCCAsmStmt& assembly,
                                        std::optional<catalog::Version> toolkit) {
  const std::string whole = assembly.getAsmString();
  const StringRef text = whole;
  // A statement with operands is whole, and ends in a semicolon.
  if (assembly.getNumOutputs() > 0 && text.find_first_of(";/") == StringRef::npos && text.contains("%0"))
    return "an instruction lacks its semicolon";
  for (const StringRef instruction : catalog::instructions_in(text)) {
    const StringRef rest = text.substr(instruction.end() - text.begin());
    const StringRef operands = rest.split(';').first;
    // ptxas allows a space before a modifier, and an operand may spell a part of the instruction.
    if (instruction.contains('%') || operands.size() == rest.size() || operands.contains('/') ||
        operands.ltrim().starts_with("."))
      continue;
    const StringRef opcode = instruction.split('.').first;
    if (opcode != instruction && !lists(kOpcodes, opcode) && toolkit && *toolkit <= kOpcodesToolkit &&
        !catalog::find_instruction(instruction))
      return formatted("there is no instruction '{0}'", opcode);
    if (lists(" atom ld red st ", opcode) && !operands.contains('['))
      return formatted("'{0}' needs its address in [brackets]", instruction);
    for (const auto& [count, opcodes] : kArithmetic)
      if (auto fault = lists(opcodes, opcode) ? fault_of_arithmetic(instruction, operands, count, assembly)
                                              : std::nullopt)
        return fault;
  }
  return std::nullopt;
}

}  // namespace kernfit::frontend
