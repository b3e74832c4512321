// A prelude holds the library headers of many files, but each file must see only those that it includes, and
// only from the #include on. Otherwise a neighbour's <cfloat> would decide this file's `#ifndef FLT_EPSILON`.
//
// So each macro and declaration of the prelude that the project names is hidden. An #include shows those of
// the header, and of all that it includes. Where that may not give what reading the header there would, the
// parse is not faithful, and has to be repeated without the prelude.
#pragma once

#include <clang/Lex/PPCallbacks.h>

#include "frontend/parser/parsed.h"
#include "frontend/sharing/header_graph.h"
#include "frontend/sharing/mentions.h"

namespace clang {
class DeclContext;
class NamedDecl;
}  // namespace clang

namespace kernfit::frontend {

class Visibility : public clang::PPCallbacks {
 public:
  // Hides what is mentioned. The arguments must outlive it.
  Visibility(clang::ASTContext& ast, clang::Preprocessor& preprocessor, const HeaderGraph& graph,
             const Mentions& mentions);

  // The preprocessor runs ahead of the parser, so declarations are shown only when the parser has come to
  // them. An invalid location stands for the end of the unit.
  void parser_is_at(clang::SourceLocation at);

  bool is_faithful(const Parsed& parsed) const;

  // Whether the headers of the prelude that the file includes bring one of kWatchedHeaders.
  bool leads_to(llvm::StringRef header) const;
  // Also counts those that it might have included, had the prelude not read them already.
  bool may_lead_to(llvm::StringRef header) const;

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& directive, llvm::StringRef name,
                          bool angled, clang::CharSourceRange spelling, clang::OptionalFileEntryRef file,
                          llvm::StringRef folder, llvm::StringRef relative, const clang::Module* module,
                          bool imported, clang::SrcMgr::CharacteristicKind kind) override;
  void FileChanged(clang::SourceLocation at, FileChangeReason reason, clang::SrcMgr::CharacteristicKind kind,
                   clang::FileID previous) override;
  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override;

 private:
  // A macro, a declaration, or the definition of a class that `decl` names. A definition cannot be hidden.
  struct Item {
    enum class Kind { macro, declaration, definition };

    Kind kind = Kind::macro;
    clang::IdentifierInfo* name = nullptr;
    clang::MacroInfo* macro = nullptr;
    clang::NamedDecl* decl = nullptr;
    unsigned lookup_kinds = 0;  // of `decl`, which has none while it is hidden
    bool varies = false;        // headers define `macro` in different ways, so their order matters
  };
  // A macro that a header of the prelude asks for, and that it or the project defines.
  struct Setting {
    const clang::IdentifierInfo* name;
    const HeaderGraph::Numbers* askers;
    bool in_prelude;
  };

  std::optional<unsigned> header_at(clang::SourceLocation at);
  bool add(const Item& item, llvm::ArrayRef<clang::SourceLocation> places);
  void hide_macro(clang::IdentifierInfo& name);
  void hide_declarations(clang::DeclContext& global);
  void hide(clang::NamedDecl& decl);
  void set_visible(const Item& item, bool visible);
  void add_setting(const clang::IdentifierInfo& name, bool in_prelude);
  void include(unsigned header, clang::SourceLocation at);
  std::vector<bool> uncertain_headers() const;
  bool is_mentioned(const Item& item) const;
  bool is_declared_before_definition(size_t definition) const;

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const HeaderGraph& graph_;
  const Mentions& mentions_;
  llvm::DenseMap<clang::FileID, std::optional<unsigned>> header_by_file_;
  std::vector<Item> items_;
  std::vector<std::vector<size_t>> items_by_header_;

  std::vector<bool> header_included_;
  std::vector<clang::SourceLocation> item_included_at_;
  std::vector<size_t> declarations_;  // items, in the order of their includes
  size_t passed_ = 0;                 // how many of those the parser has come to
  bool in_library_ = false;
  std::vector<Setting> settings_;
  bool misconfigured_ = false;
  std::vector<std::string> project_files_;
};

}  // namespace kernfit::frontend
