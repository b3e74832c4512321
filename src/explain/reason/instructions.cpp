// What ptxas's complaints of an instruction mean where the feature tables alone do not tell.

#include "explain/reason/instructions.h"

#include "base/error.h"
#include "catalog/toolkits.h"
#include "report/rule_ids.h"

namespace kernfit::explain {

using report::Rule;

bool is_matter_of_isa(const Clue& message, const Case& log) {
  return llvm::any_of(log.messages({"needs-isa"}), [&](const Clue* other) {
    return (*other)["what"].starts_with(message["what"].str() + " on sm_");
  });
}

bool is_from_jit(const Clue& message, const Case& log) {
  return message.kind == "needs-target" && !message.own_words && log.fact({"triton", "xla", "jit"}) &&
         !llvm::StringRef(message.quote.text).contains("tmpxft_");
}

Diagnosis for_jit(Diagnosis diagnosis, const Case& log) {
  diagnosis.say(
      "the program compiles for the card that it finds, so no flag helps: choose another data type in its "
      "options, such as float16 for bfloat16 or fp8, or use a newer card");
  diagnosis.show_gpu(log);
  return diagnosis;
}

Diagnosis of_uncatalogued(const Clue& message, const Case& log) {
  const std::string what = message["what"].empty() ? "an instruction" : message["what"].str();
  if (message.kind == "needs-isa")
    return {Rule::toolkit_too_old,
            formatted("{0} needs PTX ISA {1}, which the toolkit does not write", what, message["isa"]),
            message.quote,
            {{"use a newer toolkit"}}};
  const auto target = compilation_of(message, log).failing;
  Diagnosis diagnosis{
      Rule::feature_unavailable,
      formatted("{0} does not exist on {1}", what, target ? to_string(*target) : "the target that was built"),
      message.quote};
  if (target) diagnosis.targets = {*target};
  const catalog::Target variant{target ? target->capability : 0, catalog::Suffix::arch};
  if (catalog::find_target(variant) && target != variant)
    diagnosis.say(formatted("many instructions need the variant {0}, with no plain pass: {1}",
                            to_string(variant), setting_for(variant, log)));
  else
    diagnosis.say("build for a target that has it; such instructions often need an a suffix, as in sm_90a");
  diagnosis.say("the \"Target ISA Notes\" of the instruction in NVIDIA's PTX manual list its targets");
  diagnosis.yields_to = {Rule::feature_unavailable, Rule::toolkit_too_old};
  return diagnosis;
}

}  // namespace kernfit::explain
