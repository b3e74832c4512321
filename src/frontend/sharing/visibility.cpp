#include "frontend/sharing/visibility.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SetVector.h>

#include "base/files.h"
#include "frontend/lazy/macro_history.h"
#include "frontend/parser/dialect.h"
#include "frontend/parser/problems.h"
#include "frontend/sharing/late_definitions.h"

namespace kernfit::frontend {
namespace {

using clang::SourceLocation;
using llvm::dyn_cast;

// Clang can take a declaration out of name lookup, but only a subclass can put it back.
struct LookupAccess : clang::Decl {
  static void set_kinds(clang::Decl& decl, unsigned kinds) {
    static_cast<LookupAccess&>(decl).IdentifierNamespace = kinds;
  }
};

}  // namespace

Visibility::Visibility(clang::ASTContext& ast, clang::Preprocessor& preprocessor, const HeaderGraph& graph,
                       const Mentions& mentions)
    : preprocessor_(preprocessor),
      sources_(preprocessor.getSourceManager()),
      graph_(graph),
      mentions_(mentions),
      items_by_header_(graph.headers.size()),
      header_included_(graph.headers.size()) {
  if (graph.headers.empty()) return;
  for (clang::IdentifierInfo* name : llvm::make_first_range(mentions.all())) hide_macro(*name);
  hide_declarations(*ast.getTranslationUnitDecl());
  item_included_at_.resize(items_.size());
  for (const std::string& name : graph.configuration)
    add_setting(*preprocessor.getIdentifierInfo(name), /*in_prelude=*/true);
}

std::optional<unsigned> Visibility::header_at(SourceLocation at) {
  const auto [entry, is_new] = header_by_file_.try_emplace(sources_.getFileID(sources_.getExpansionLoc(at)));
  if (is_new)
    if (const clang::OptionalFileEntryRef file = sources_.getFileEntryRefForID(entry->first))
      entry->second = graph_.find(*file);
  return entry->second;
}

// Adds nothing if one of the places is in a header that every file has.
bool Visibility::add(const Item& item, llvm::ArrayRef<SourceLocation> places) {
  if (!llvm::all_of(places, [&](SourceLocation at) { return at.isValid() && header_at(at); })) return false;
  for (const SourceLocation at : places) items_by_header_[*header_at(at)].push_back(items_.size());
  items_.push_back(item);
  return true;
}

void Visibility::hide_macro(clang::IdentifierInfo& name) {
  clang::MacroInfo* macro = preprocessor_.getMacroInfo(&name);
  if (!macro) return;
  llvm::SmallVector<SourceLocation> places;
  bool varies = false;
  for (const auto* directive = preprocessor_.getLocalMacroDirectiveHistory(&name); directive;
       directive = directive->getPrevious())
    if (const auto* definition = dyn_cast<clang::DefMacroDirective>(directive)) {
      places.push_back(definition->getLocation());
      varies |= !definition->getInfo()->isIdenticalTo(*macro, preprocessor_, /*Syntactically=*/true);
    }
  if (add({.name = &name, .macro = macro, .varies = varies}, places)) set_macro(preprocessor_, name, nullptr);
}

// Goes into the namespaces that the project names, and those that they use.
void Visibility::hide_declarations(clang::DeclContext& global) {
  llvm::SetVector<clang::DeclContext*> contexts;
  contexts.insert(&global);
  const bool is_precompiled = global.hasExternalVisibleStorage();
  for (size_t next = 0; next < contexts.size(); ++next) {
    for (clang::UsingDirectiveDecl* directive : contexts[next]->using_directives())
      contexts.insert(directive->getNominatedNamespace()->getFirstDecl());
    for (const auto& [name, only_as_member] : mentions_.all()) {
      if (only_as_member || (is_precompiled && !name->isFromAST())) continue;
      for (clang::NamedDecl* decl : llvm::to_vector(contexts[next]->lookup(name))) {
        if (auto* space = dyn_cast<clang::NamespaceDecl>(decl)) contexts.insert(space->getFirstDecl());
        if (auto* alias = dyn_cast<clang::NamespaceAliasDecl>(decl))
          contexts.insert(alias->getNamespace()->getFirstDecl());
        hide(*decl);
      }
    }
  }
}

void Visibility::hide(clang::NamedDecl& decl) {
  if (decl.getIdentifierNamespace() == 0) return;
  Item item{Item::Kind::declaration, decl.getIdentifier(), nullptr, &decl, decl.getIdentifierNamespace()};
  llvm::SmallVector<SourceLocation> places;
  for (const clang::Decl* declaration : decl.redecls()) places.push_back(declaration->getLocation());
  if (add(item, places)) set_visible(item, false);
  item.kind = Item::Kind::definition;
  if (const clang::CXXRecordDecl* definition = class_named_by(decl)) add(item, definition->getLocation());
}

void Visibility::set_visible(const Item& item, bool visible) {
  LookupAccess::set_kinds(*item.decl, visible ? item.lookup_kinds : 0);
}

void Visibility::add_setting(const clang::IdentifierInfo& name, bool in_prelude) {
  const auto askers = graph_.askers.find(name.getName().str());
  if (askers != graph_.askers.end()) settings_.push_back({&name, &askers->second, in_prelude});
}

void Visibility::MacroDefined(const clang::Token& name, const clang::MacroDirective* /*directive*/) {
  const clang::IdentifierInfo& macro = *name.getIdentifierInfo();
  if (is_in_project(name.getLocation(), sources_) && !is_ignored_by_libraries(macro.getName()) &&
      !llvm::is_contained(graph_.configuration, macro.getName()))
    add_setting(macro, /*in_prelude=*/false);
}

void Visibility::FileChanged(SourceLocation at, FileChangeReason reason,
                             clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) {
  if (reason != EnterFile || clang::SrcMgr::isSystem(kind)) return;
  if (const auto file = sources_.getFileEntryRefForID(sources_.getFileID(at)))
    project_files_.push_back(base::real_path(file->getName()));
}

void Visibility::InclusionDirective(SourceLocation hash, const clang::Token& /*directive*/,
                                    llvm::StringRef /*name*/, bool /*angled*/,
                                    clang::CharSourceRange /*spelling*/, clang::OptionalFileEntryRef file,
                                    llvm::StringRef /*folder*/, llvm::StringRef /*relative*/,
                                    const clang::Module* /*module*/, bool /*imported*/,
                                    clang::SrcMgr::CharacteristicKind /*kind*/) {
  const std::optional<unsigned> header = file ? graph_.find(*file) : std::nullopt;
  if (!header || header_included_[*header]) return;
  // Whether a library was read with other settings than the project has made by now shows at the first asker.
  llvm::SmallVector<unsigned> misled;
  for (const Setting& setting : settings_) {
    const clang::MacroInfo* macro = preprocessor_.getMacroInfo(setting.name);
    if (setting.in_prelude != (macro && is_in_project(macro->getDefinitionLoc(), sources_)))
      llvm::copy_if(*setting.askers, std::back_inserter(misled),
                    [&](unsigned asker) { return !header_included_[asker]; });
  }
  include(*header, hash);
  misconfigured_ |= llvm::any_of(misled, [&](unsigned asker) -> bool { return header_included_[asker]; });
}

void Visibility::include(unsigned header, SourceLocation at) {
  if (header_included_[header]) return;
  header_included_[header] = true;
  for (const unsigned inner : graph_.headers[header].includes) include(inner, at);
  for (const size_t index : items_by_header_[header]) {
    if (item_included_at_[index].isValid()) continue;
    item_included_at_[index] = at;
    const Item& item = items_[index];
    if (item.kind == Item::Kind::macro) set_macro(preprocessor_, *item.name, item.macro);
    if (item.kind == Item::Kind::declaration) declarations_.push_back(index);
  }
}

// A library's declaration that is parsed late sees all of the prelude, as it would have in its place.
void Visibility::parser_is_at(SourceLocation at) {
  const bool in_library = at.isValid() && sources_.isInSystemHeader(at);
  if (std::exchange(in_library_, in_library) != in_library) {
    for (const Item& item : items_)
      if (item.kind == Item::Kind::declaration) set_visible(item, in_library);
    passed_ = 0;
  }
  if (in_library) return;
  for (SourceLocation passed; passed_ < declarations_.size(); ++passed_) {
    const size_t item = declarations_[passed_];
    const SourceLocation from = item_included_at_[item];
    if (at.isValid() && from != passed &&
        !sources_.isBeforeInTranslationUnit(from, sources_.getExpansionLoc(at)))
      break;
    set_visible(items_[item], true);
    passed = from;
  }
}

// Those that have not been included, but might have been had the prelude not read them already.
std::vector<bool> Visibility::uncertain_headers() const {
  std::vector<bool> uncertain(graph_.headers.size());
  std::vector<unsigned> stack;
  for (const auto& [number, header] : llvm::enumerate(graph_.headers))
    if (header_included_[number]) llvm::append_range(stack, header.consults);
  while (!stack.empty()) {
    const unsigned header = stack.back();
    stack.pop_back();
    if (header_included_[header] || uncertain[header]) continue;
    uncertain[header] = true;
    llvm::append_range(stack, graph_.headers[header].includes);
  }
  return uncertain;
}

bool Visibility::leads_to(llvm::StringRef header) const {
  const auto bringers = graph_.bringers.find(header.str());
  return bringers != graph_.bringers.end() &&
         llvm::any_of(bringers->second, [&](unsigned bringer) -> bool { return header_included_[bringer]; });
}

bool Visibility::may_lead_to(llvm::StringRef header) const {
  const auto bringers = graph_.bringers.find(header.str());
  if (bringers == graph_.bringers.end()) return false;
  const std::vector<bool> uncertain = uncertain_headers();
  return llvm::any_of(bringers->second,
                      [&](unsigned bringer) { return header_included_[bringer] || uncertain[bringer]; });
}

bool Visibility::is_mentioned(const Item& item) const {
  return llvm::any_of(project_files_, [&](llvm::StringRef path) {
    return llvm::isa_and_nonnull<clang::ClassTemplateDecl>(item.decl)
               ? mentions_.as_template_in(path, *item.name)
               : mentions_.in(path, *item.name);
  });
}

// As <memory> declares std::string, and only <string> defines it. The item of a declaration that can be
// hidden comes just before that of its definition.
bool Visibility::is_declared_before_definition(size_t definition) const {
  if (items_[definition].decl->getIdentifierNamespace() == 0) return false;
  return definition == 0 || items_[definition - 1].decl != items_[definition].decl ||
         item_included_at_[definition - 1] != item_included_at_[definition];
}

bool Visibility::is_faithful(const Parsed& parsed) const {
  if (misconfigured_) return false;
  const llvm::ArrayRef<Problem> problems = parsed.problems;
  llvm::StringSet<> subjects;
  for (const Problem& problem : problems)
    subjects.insert(llvm::StringRef(problem.subject).substr(problem.subject.rfind(':') + 1));
  // After a missing header many names are unknown, and libraries have some of the same.
  const bool expects_errors = llvm::any_of(problems, is_missing_header);
  const auto is_subject = [&](const Item& item) { return subjects.contains(item.name->getName()); };
  if (!problems.empty() && !expects_errors && llvm::any_of(items_, is_subject)) return false;

  LateDefinitions late;
  const std::vector<bool> uncertain = uncertain_headers();
  for (const auto& [header, indices] : llvm::enumerate(items_by_header_))
    for (const size_t index : indices) {
      const Item& item = items_[index];
      const bool may_be_defined = uncertain[header] && item_included_at_[index].isInvalid() &&
                                  (item.kind == Item::Kind::macro || is_subject(item));
      if ((may_be_defined || (item.varies && header_included_[header])) && is_mentioned(item)) return false;
      if (item.kind == Item::Kind::definition && is_declared_before_definition(index) && is_mentioned(item))
        late[class_named_by(*item.decl)] = item_included_at_[index];
    }
  return !may_need_definition_early(parsed, late);
}

}  // namespace kernfit::frontend
