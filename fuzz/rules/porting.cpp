#include "rules/porting/name_uses.h"

// Everything that the repairs ask of a file's tokens. Each edit must lie within the file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kernfit;
  const std::string path = "/project/a.cu";
  base::FileStore store;
  store.set_overlay(path, std::string(reinterpret_cast<const char*>(data), size));
  const catalog::Platform platform{.toolkit = catalog::Version{13, 0}};
  rules::Findings findings;
  const rules::Project project{.platform = platform,
                               .store = store,
                               .all_files = [&] { return std::vector{path}; },
                               .findings = findings};
  rules::ProjectText text(project);
  const rules::SourceText& source = text.file(path);
  const auto check = [&](const report::Edit& edit) {
    if (edit.offset > size || edit.length > size - edit.offset) __builtin_trap();
  };

  rules::NameUses names(text, catalog::Version{13, 0});
  names.may_be_in(source.bytes());
  for (const rules::NameUse& use : names.in(source)) {
    source.locate({use.token, use.token + 1});
    text.is_expanded(source.macro_around(use.token));
    if (use.fix) llvm::for_each(use.fix->edits, check);
  }
  for (size_t token = 0; token < source.tokens().size(); ++token) {
    text.compiled(source, token);
    source.call_bracket(token);
    source.arguments(token);
    source.text({source.statement_start(token), source.statement_end(token)});
    for (const report::Edit& edit : {source.erase({token, token + 1}), source.insert_below(token, "\n"),
                                     source.include_before(token, "<a>")})
      check(edit);
  }
  return 0;
}
