// Each piece is preprocessed as if it were the whole input, and its tokens are then handed to Clang's parser,
// with an end-of-file token behind them. Only `finish` lets Clang act on that token. All pieces count as
// included from one empty root file, which keeps their locations in order.
#include "frontend/parser/parser.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/Stack.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTWriter.h>

#include "base/error.h"
#include "frontend/lazy/lazy_libraries.h"
#include "frontend/parser/functions.h"
#include "frontend/parser/growing_file.h"
#include "frontend/parser/launches.h"
#include "frontend/parser/nvcc_syntax.h"
#include "frontend/parser/problems.h"
#include "frontend/parser/qualified_definitions.h"
#include "frontend/parser/template_keywords.h"
#include "frontend/parser/type_tables.h"

namespace kernfit::frontend {
namespace {

using clang::SrcMgr::C_System;
using clang::SrcMgr::C_User;

constexpr llvm::StringLiteral kPrecompiledPath = "/<kernfit>/prelude.pch";
constexpr llvm::StringLiteral kEmptyDir = "/<kernfit>/empty";
constexpr llvm::StringLiteral kRootPath = "/<kernfit>/empty/<root>";

// Bounds the memory that tokens take while they wait for the parser.
constexpr size_t kTokensAtATime = 1 << 16;

class BodySkipper : public clang::ASTConsumer {
 public:
  explicit BodySkipper(bool skips) : skips_(skips) {}

  bool shouldSkipFunctionBody(clang::Decl* decl) override {
    return skips_ && decl->getASTContext().getSourceManager().isInSystemHeader(decl->getLocation());
  }
  void HandleInterestingDecl(clang::DeclGroupRef /*precompiled*/) override {}

 private:
  bool skips_;
};

// The project's `functor<float>::operator()` may be called only from a library body that was skipped.
void instantiate_functors(clang::Sema& sema, llvm::ArrayRef<const clang::Decl*> declarations) {
  for (const Function& function : functions_within(declarations)) {
    auto* decl = const_cast<clang::FunctionDecl*>(function.decl);
    if (function.device && decl->getOverloadedOperator() == clang::OO_Call && !decl->isDependentContext() &&
        !decl->getPrimaryTemplate() && decl->isImplicitlyInstantiable() && !decl->isDefined())
      sema.InstantiateFunctionDefinition(decl->getLocation(), decl, /*Recursive=*/true);
  }
}

}  // namespace

class Parser::Clang : public clang::ASTFrontendAction {
 public:
  Clang(base::Inputs& inputs, LibraryReading reading) : inputs(inputs), reading_(reading) {}
  ~Clang() override {
    if (!parser_) return;
    parser_.reset();
    EndSourceFile();
  }

  bool start(llvm::ArrayRef<const char*> arguments, const FileView& files) {
    clang::noteBottomOfStack();
    clang::DiagnosticOptions options;
    clang::DiagnosticsEngine argument_errors(clang::DiagnosticIDs::create(), options, &collector, false);
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, argument_errors))
      return false;
    compiler.setVirtualFileSystem(make_file_system(files, inputs));
    compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
    if (!compiler.createTarget() || !BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.front()))
      return false;
    reserve_type_tables(compiler.getASTContext());
    compiler.createSema(clang::TU_Complete, nullptr);
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    collector.watch_includes(preprocessor);
    root_ = sources().getLocForStartOfFile(sources().getMainFileID());
    parser_.emplace(preprocessor, compiler.getSema(), /*SkipFunctionBodies=*/true);
    preprocessor.EnterMainSourceFile();
    if (clang::ExternalASTSource* precompiled = compiler.getASTContext().getExternalSource())
      precompiled->StartTranslationUnit(&compiler.getASTConsumer());
    parser_->Initialize();
    parse_to_end();
    if (reading_.lazy) lazy.emplace(preprocessor, reading_.bodies);
    return true;
  }

  clang::SourceManager& sources() const { return compiler.getSourceManager(); }

  llvm::Expected<clang::FileEntryRef> find(const std::string& path) const {
    return compiler.getFileManager().getFileRef(path, /*OpenFile=*/true);
  }
  clang::FileID open(clang::FileEntryRef file) const { return sources().createFileID(file, root_, C_User); }
  clang::FileID open(llvm::StringRef text, llvm::StringRef name,
                     clang::SrcMgr::CharacteristicKind kind) const {
    return sources().createFileID(llvm::MemoryBuffer::getMemBufferCopy(text, name), kind, 0, 0, root_);
  }

  // Returns whether the piece ends at the top level. The empty file around it keeps Clang from ignoring
  // `#pragma once`, as it does in the outermost file.
  bool read(clang::FileID piece) {
    enter(open("", "<end>", C_System));
    enter(piece);
    return read_to_end();
  }

  void enter_main(clang::FileEntryRef file, clang::FileID main) const {
    compiler.getPreprocessor().markIncluded(file);
    sources().setMainFileID(main);
    enter(main);
  }

  // A class whose declarator follows on a later line looks complete, and shows only by an error at its end.
  bool parse_part(std::optional<Tokens> tokens) {
    if (!tokens || tokens->empty()) return tokens.has_value();
    const clang::SourceLocation last = tokens->back().getLocation();
    const size_t known = collector.problems.size();
    parse(std::move(*tokens));
    return llvm::all_of(llvm::drop_begin(collector.problems, known), [&](const Problem& problem) {
      return problem.id != clang::diag::err_expected_after && problem.at != last;
    });
  }

  void read_last() {
    read_to_end(growing ? growing->complete(latest_text, compiler.getPreprocessor()) : Tokens());
    catch_up();
    before_declaration({});
    parser_->ParseTopLevelDecl();
    collect_declarations();
  }

  void catch_up() {
    if (lazy) parse(lazy->take_needed());
  }

  base::Inputs& inputs;
  ProblemCollector collector;
  clang::CompilerInstance compiler;
  std::optional<LazyLibraries> lazy;
  std::optional<GrowingFile> growing;
  std::string latest_text;  // of `growing`
  bool adds_template_keywords = false;
  std::optional<QualifiedDefinitions> qualified_definitions;
  std::function<void(clang::SourceLocation)> before_declaration = [](clang::SourceLocation) {};
  std::vector<const clang::Decl*> declarations;  // as in Parsed

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<BodySkipper>(!reading_.bodies);
  }

  void enter(clang::FileID file) const { compiler.getPreprocessor().EnterSourceFile(file, nullptr, root_); }

  // Returns whether the input ends between two declarations at the top level.
  bool read_to_end(Tokens tokens = {}) {
    if (lazy) return lazy->read();
    namespace tok = clang::tok;
    int depth = llvm::count_if(tokens, [](const clang::Token& token) { return token.is(tok::l_brace); });
    for (clang::Token token; compiler.getPreprocessor().Lex(token), token.isNot(tok::eof);) {
      const bool begins_declaration =
          depth == 0 && tokens.size() > kTokensAtATime &&
          (tokens.back().is(tok::semi) || (tokens.back().is(tok::r_brace) && token.is(tok::kw_namespace)));
      if (begins_declaration) parse(std::exchange(tokens, {}));
      depth += nesting_change(token);
      tokens.push_back(token);
    }
    const bool at_top_level = depth == 0 && ends_declaration(tokens);
    parse(std::move(tokens));
    return at_top_level;
  }

  void parse(Tokens tokens) {
    if (tokens.empty()) return;
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    if (compiler.getLangOpts().CUDA) rewrite_launches(tokens, preprocessor);
    if (adds_template_keywords) add_template_keywords(tokens, sources());
    if (qualified_definitions) qualified_definitions->move_into_namespaces(tokens);
    // The parser may look past the first of these, but must not reach the lexer below them.
    constexpr size_t kLookahead = 8;
    tokens.insert(tokens.end(), kLookahead, make_token(clang::tok::eof, tokens.back().getLocation()));
    tokens.back().setEofData(this);
    preprocessor.EnterTokenStream(tokens, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);
    parser_->ConsumeToken();
    parse_to_end();
    for (clang::Token token{}; token.isNot(clang::tok::eof) || token.getEofData() != this;)
      preprocessor.Lex(token);
    preprocessor.RemoveTopOfLexerStack();
  }

  void parse_to_end() {
    while (parser_->getCurToken().isNot(clang::tok::eof)) {
      before_declaration(start_of_declaration());
      parser_->ParseTopLevelDecl();
    }
    // In CUDA mode the end of the unit would walk all these functions, for checks that do not apply.
    compiler.getSema().DeclsToCheckForDeferredDiags.clear();
    collect_declarations();
  }

  // Past the opening of `extern "C" {`, as C headers have their includes there.
  clang::SourceLocation start_of_declaration() {
    const clang::Token& first = parser_->getCurToken();
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    const auto is_own = [&](const clang::Token& token) {
      return is_in_project(token.getLocation(), sources());
    };
    const bool opens = first.is(clang::tok::kw_extern) && is_own(first) &&
                       preprocessor.LookAhead(1).is(clang::tok::l_brace) && is_own(preprocessor.LookAhead(2));
    return (opens ? preprocessor.LookAhead(2) : first).getLocation();
  }

  void collect_declarations() {
    const clang::TranslationUnitDecl* unit = compiler.getASTContext().getTranslationUnitDecl();
    for (const clang::Decl* decl = last_ ? last_->getNextDeclInContext() : *unit->noload_decls_begin(); decl;
         decl = decl->getNextDeclInContext()) {
      if (!decl->isFromASTFile() && is_in_project(decl->getLocation(), sources()))
        declarations.push_back(decl);
      last_ = decl;
    }
  }

  LibraryReading reading_;
  std::optional<clang::Parser> parser_;
  clang::SourceLocation root_;
  const clang::Decl* last_ = nullptr;
};

Parser::Parser(std::unique_ptr<Clang> clang) : clang_(std::move(clang)) {}
Parser::Parser(Parser&&) noexcept = default;
Parser& Parser::operator=(Parser&&) noexcept = default;
Parser::~Parser() = default;

llvm::Expected<Parser> Parser::start(const std::vector<std::string>& arguments, FileView files,
                                     base::Inputs& inputs, LibraryReading reading,
                                     llvm::StringRef precompiled) {
  std::vector<const char*> all = {"-Wno-everything", "-fno-spell-checking", kRootPath.begin()};
  for (const std::string& argument : arguments) all.push_back(argument.c_str());
  files.memory_files.push_back({kRootPath.str(), ""});
  if (!precompiled.empty()) {
    files.memory_files.push_back({kPrecompiledPath.str(), precompiled});
    // The cache has checked the header's inputs already.
    all.insert(all.end(), {"-include-pch", kPrecompiledPath.begin(), "-fno-validate-pch",
                           "-fallow-pch-with-compiler-errors"});
  }
  auto clang = std::make_unique<Clang>(inputs, reading);
  if (clang->start(all, files)) return Parser(std::move(clang));
  const std::vector<Problem>& problems = clang->collector.problems;
  return failure("{0}", problems.empty() ? "the parser did not start" : problems.front().message);
}

void Parser::read_library_text(llvm::StringRef text, llvm::StringRef name) {
  clang_->read(clang_->open(text, name, C_System));
}

void Parser::read_command_line(llvm::StringRef text) {
  if (!text.empty()) clang_->read(clang_->open(text, "<command line>", C_User));
}

llvm::Error Parser::read_header(const std::string& path) {
  auto file = clang_->find(path);
  if (!file) return file.takeError();
  clang::HeaderSearch& headers = preprocessor().getHeaderSearchInfo();
  bool is_first = false;
  const bool unread = headers.ShouldEnterIncludeFile(preprocessor(), *file, /*isImport=*/false,
                                                     /*ModulesEnabled=*/false, nullptr, is_first);
  if (unread && !clang_->read(clang_->open(*file))) return failure("it ends inside a declaration");
  return headers.isFileMultipleIncludeGuarded(*file) ? llvm::Error::success() : failure("it has no guard");
}

// Clang remembers at which place in the list it found each header, and starts there the next time. So the
// places that it knows are filled with an empty folder, and the real list comes after them.
void Parser::search_also(llvm::ArrayRef<std::string> first, llvm::ArrayRef<std::string> last) {
  clang::HeaderSearch& headers = preprocessor().getHeaderSearchInfo();
  std::vector<clang::DirectoryLookup> dirs;
  const auto add = [&](llvm::StringRef name) {
    if (const auto dir = headers.getFileMgr().getOptionalDirectoryRef(name))
      dirs.emplace_back(*dir, C_User, /*isFramework=*/false);
  };
  for (size_t known = headers.search_dir_size(); known > 0; --known) add(kEmptyDir);
  llvm::for_each(first, add);
  const size_t libraries_begin = dirs.size();
  llvm::append_range(dirs, headers.search_dir_range());
  llvm::for_each(last, add);
  headers.SetSearchPaths(std::move(dirs), /*angledDirIdx=*/0, libraries_begin,
                         llvm::DenseMap<unsigned, unsigned>());
}

// Clang allows the redeclarations among Microsoft's extensions. It is too late for their keywords to come
// with them.
void Parser::allow(Leniency leniency) {
  if (leniency.static_redeclarations) clang_->compiler.getLangOpts().MicrosoftExt = true;
  clang_->adds_template_keywords = leniency.missing_template;
  if (leniency.unmatched_definitions) clang_->qualified_definitions.emplace();
}

void Parser::expect(llvm::ArrayRef<clang::Token> tokens) {
  if (clang_->lazy) clang_->lazy->expect(tokens);
}

void Parser::catch_up() {
  clang_->catch_up();
  // The project's code may yet define or specialise a template that it has used.
  if (clang_->declarations.empty()) clang_->compiler.getSema().PerformPendingInstantiations();
}

bool Parser::missed_a_member() const { return clang_->lazy && clang_->lazy->missed_a_member(); }

bool Parser::lacks_a_name() const { return clang_->lazy && clang_->lazy->lacks_a_name(); }

size_t Parser::count_unknown_names(llvm::ArrayRef<Problem> problems) {
  namespace diag = clang::diag;
  constexpr unsigned kLookupErrors[] = {diag::err_undeclared_var_use, diag::err_unknown_typename,
                                        diag::err_no_member,          diag::err_no_template,
                                        diag::err_no_member_template, diag::err_typename_nested_not_found};
  const auto last_name = [&](llvm::StringRef name) -> Name {
    return name.empty() ? nullptr : preprocessor().getIdentifierInfo(name.substr(name.rfind(':') + 1));
  };
  // Each search reads all declarations.
  constexpr size_t kMostSearches = 64;
  llvm::DenseMap<std::pair<Name, Name>, bool> is_unknown;
  return llvm::count_if(problems, [&](const Problem& problem) {
    if (!llvm::is_contained(kLookupErrors, problem.id)) return false;
    if (!clang_->lazy) return true;
    if (!is_in_project(problem.at, clang_->sources()) ||
        llvm::StringRef(problem.subject).contains("operator"))
      return false;
    const Name name = last_name(problem.subject);
    const Name space =
        last_name(llvm::StringRef(problem.message).split(" in namespace '").second.split('\'').first);
    const auto [entry, is_new] = is_unknown.try_emplace({name, space}, false);
    if (is_new && is_unknown.size() <= kMostSearches)
      entry->second = !clang_->lazy->may_have_left_out(name, space);
    return entry->second;
  });
}

void Parser::before_each_declaration(std::function<void(clang::SourceLocation)> hook) {
  clang_->before_declaration = std::move(hook);
}

clang::ASTContext& Parser::ast() { return clang_->compiler.getASTContext(); }

clang::Sema& Parser::sema() { return clang_->compiler.getSema(); }

llvm::ArrayRef<const clang::Decl*> Parser::declarations() const { return clang_->declarations; }

bool Parser::is_precompiled() const { return clang_->compiler.getASTContext().getExternalSource(); }

clang::Preprocessor& Parser::preprocessor() { return clang_->compiler.getPreprocessor(); }

const std::vector<Problem>& Parser::problems() const { return clang_->collector.problems; }

std::string Parser::precompiled() {
  catch_up();
  clang::CompilerInstance& compiler = clang_->compiler;
  const auto buffer = std::make_shared<clang::PCHBuffer>();
  clang::PCHGenerator writer(compiler.getPreprocessor(), compiler.getModuleCache(), kPrecompiledPath,
                             /*isysroot=*/"", buffer, compiler.getCodeGenOpts(), {},
                             /*AllowASTWithErrors=*/true);
  writer.InitializeSema(compiler.getSema());
  writer.HandleTranslationUnit(compiler.getASTContext());
  return {buffer->Data.data(), buffer->Data.size()};
}

bool Parser::read_up_to(const std::string& path, llvm::StringRef text, size_t offset) {
  if (!clang_->growing) {
    const auto file = llvm::expectedToOptional(clang_->find(path));
    if (!file) return false;
    clang_->sources().overrideFileContents(*file, clang_->growing.emplace().make_buffer(path, text.size()));
    clang_->enter_main(*file, clang_->open(*file));
  }
  return continue_with(text) &&
         clang_->parse_part(clang_->growing->read_up_to(clang_->latest_text, offset, preprocessor()));
}

bool Parser::continue_with(llvm::StringRef text) {
  const clang::SourceManager& sources = clang_->sources();
  const llvm::StringRef path = sources.getBufferOrFake(sources.getMainFileID()).getBufferIdentifier();
  clang_->inputs[path.str()] = {base::Input::Kind::content, base::content_hash(text), base::place_hash(path)};
  clang_->latest_text = without_nvcc_syntax(text).value_or(text.str());
  return clang_->growing->continues_in(clang_->latest_text);
}

llvm::Expected<Parsed> Parser::finish(const std::string& path, const Embedding* embedding) {
  if (!clang_->growing) {
    auto file = clang_->find(path);
    if (!file) return file.takeError();
    const clang::FileID main = clang_->open(*file);
    if (!clang_->sources().getBufferOrNone(main)) return failure("{0}", problems().back().message);
    clang_->enter_main(*file, main);
  }
  clang_->read_last();

  Parsed parsed{clang_->compiler.getASTContext(), preprocessor(), clang_->inputs, embedding,
                clang_->declarations};
  parsed.problems = problems();
  for (Problem& problem : parsed.problems) problem.where = parsed.locate(problem.at);
  // A functor may also be called from nowhere, so an error in it is no problem of the file's.
  instantiate_functors(clang_->compiler.getSema(), parsed.declarations);
  for (const Function& function : functions_within(parsed.declarations))
    if (function.decl->doesThisDeclarationHaveABody() && function.decl->getBody())
      parsed.functions.push_back(function);
  return parsed;
}

std::string macro_directives(llvm::ArrayRef<std::string> arguments) {
  std::string text;
  for (llvm::StringRef argument : arguments) {
    const bool defines = argument.starts_with("-D");
    argument = argument.drop_front(2).take_until([](char c) { return c == '\n' || c == '\r'; });
    const auto [name, value] = argument.split('=');
    // The second line break survives a backslash at the end of the value.
    text += defines ? formatted("#define {0} {1}\n\n", name, argument.contains('=') ? value : "1")
                    : formatted("#undef {0}\n\n", name);
  }
  return text;
}

std::string include_directives(llvm::ArrayRef<std::string> files) {
  std::string text;
  for (const std::string& file : files) text += formatted("#include \"{0}\"\n", file);
  return text;
}

}  // namespace kernfit::frontend
