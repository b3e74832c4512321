#include "server/server.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/LSP/Transport.h>
#include <unistd.h>

#include "server/actions.h"
#include "server/hover.h"
#include "server/workspace.h"

namespace kernfit::server {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;
using Reply = lsp::Callback<Value>;

// The files that can change a result without being open.
constexpr const char* kWatched =
    "**/"
    "{*.{cu,cuh,cl,h,hpp,inl,cmake,mk,sh,toml,vcxproj,props},CMakeLists.txt,CMakePresets.json,Makefile,"
    "makefile,setup.py,"
    "compile_commands.json}";

// Parameters for which the library has no type.
struct Raw {
  Object fields;
};

bool fromJSON(const Value& value, Raw& raw, llvm::json::Path /*path*/) {
  if (const Object* fields = value.getAsObject()) raw.fields = *fields;
  return true;
}

std::string file_of(const lsp::URIForFile& uri) { return base::real_path(path_of(uri)); }

// Lets the workspace work while the transport waits for a message.
class Input : public lsp::JSONTransportInput {
 public:
  // With a buffer, a message could lie in it unseen by poll.
  explicit Input(Workspace& workspace) : workspace_(workspace) { std::setvbuf(stdin, nullptr, _IONBF, 0); }

  bool hasError() const override { return file_.hasError(); }
  bool isEndOfInput() const override { return file_.isEndOfInput(); }
  llvm::LogicalResult readDelimitedMessage(std::string& /*json*/) override { return llvm::failure(); }
  llvm::LogicalResult readStandardMessage(std::string& json) override {
    workspace_.work_until_readable(STDIN_FILENO);
    return file_.readStandardMessage(json);
  }

 private:
  Workspace& workspace_;
  lsp::JSONTransportInputOverFile file_{stdin};
};

class Server {
 public:
  Server(MakeSession make_session, llvm::StringRef version)
      : version_(version),
        workspace_(std::move(make_session),
                   [this](Object message) {
                     transport_.notify("textDocument/publishDiagnostics", std::move(message));
                   }),
        transport_(std::make_unique<Input>(workspace_), llvm::outs()) {
    handler_.method("initialize", this, &Server::initialize);
    handler_.notification("initialized", this, &Server::initialized);
    handler_.method("shutdown", this, &Server::shutdown);
    handler_.notification("textDocument/didOpen", this, &Server::opened);
    handler_.notification("textDocument/didChange", this, &Server::changed);
    handler_.notification("textDocument/didClose", this, &Server::closed);
    handler_.notification("textDocument/didSave", this, &Server::disk_changed);
    handler_.notification("workspace/didChangeWatchedFiles", this, &Server::disk_changed);
    handler_.method("textDocument/hover", this, &Server::hover);
    handler_.method("textDocument/codeAction", this, &Server::code_action);
    handler_.method("workspace/executeCommand", this, &Server::execute_command);
  }

  int run() {
    llvm::consumeError(transport_.run(handler_));
    return is_shut_down_ ? 0 : 1;
  }

 private:
  void initialize(const Raw& params, Reply reply) {
    // Messages name files as seen from there.
    if (const auto root = llvm::expectedToOptional(
            lsp::URIForFile::fromURI(params.fields.getString("rootUri").value_or(""))))
      static_cast<void>(llvm::sys::fs::set_current_path(path_of(*root)));
    const auto declares = [&](llvm::StringRef feature, llvm::StringRef capability) {
      const Object* object = &params.fields;
      for (const llvm::StringRef name :
           {llvm::StringRef("capabilities"), llvm::StringRef("workspace"), feature})
        object = object ? object->getObject(name) : nullptr;
      return object && object->get(capability) && object->getBoolean(capability).value_or(true);
    };
    can_watch_ = declares("didChangeWatchedFiles", "dynamicRegistration");
    if (declares("workspaceEdit", "documentChanges") || declares("workspaceEdit", "resourceOperations"))
      workspace_.send_versions_with_edits();
    const Object sync{{"openClose", true},
                      {"change", static_cast<int>(lsp::TextDocumentSyncKind::Incremental)},
                      {"save", true}};
    reply(Object{{"serverInfo", Object{{"name", "kernfit"}, {"version", version_}}},
                 {"capabilities",
                  Object{{"positionEncoding", "utf-16"},
                         {"textDocumentSync", Object(sync)},
                         {"hoverProvider", true},
                         {"codeActionProvider", Object{{"codeActionKinds", Array{"quickfix", kFixAllKind}}}},
                         {"executeCommandProvider", Object{{"commands", Array{kFixAllCommand}}}}}}});
  }

  void initialized(const Raw& /*params*/) {
    if (!can_watch_) return;
    const Object registration{
        {"id", "files"},
        {"method", "workspace/didChangeWatchedFiles"},
        {"registerOptions", Object{{"watchers", Array{Object{{"globPattern", kWatched}}}}}}};
    ask("client/registerCapability", Object{{"registrations", Array{Object(registration)}}});
  }

  void shutdown(const Raw& /*params*/, Reply reply) {
    is_shut_down_ = true;
    reply(nullptr);
  }

  void opened(const lsp::DidOpenTextDocumentParams& params) { workspace_.open(params.textDocument); }
  void changed(const lsp::DidChangeTextDocumentParams& params) { workspace_.change(params); }
  void closed(const lsp::DidCloseTextDocumentParams& params) { workspace_.close(params.textDocument.uri); }
  void disk_changed(const Raw& /*params*/) { workspace_.reload(); }

  void hover(const lsp::TextDocumentPositionParams& params, Reply reply) {
    const std::string file = file_of(params.textDocument.uri);
    workspace_.when_current(file, [this, file, at = params.position,
                                   reply = std::move(reply)](const Review* review) mutable {
      if (!review) return reply(nullptr);
      View view = workspace_.view();
      reply(hover_at(file, view.text(file), view.text(file).offset(at), *review, workspace_.platform(file)));
    });
  }

  void code_action(const lsp::CodeActionParams& params, Reply reply) {
    const std::string file = file_of(params.textDocument.uri);
    const auto asks_for = [&](llvm::StringRef kind) {
      return llvm::any_of(params.context.only,
                          [&](const std::string& wanted) { return kind.starts_with(wanted); });
    };
    // Editors ask so when they save, and want the edit at once.
    if (asks_for(kFixAllKind))
      return workspace_.fix_all(
          file, [this, reply = std::move(reply)](llvm::Expected<edits::Drafts> drafts) mutable {
            if (!drafts) return reply(drafts.takeError());
            if (drafts->empty()) return reply(Array());
            reply(Array{Object{{"title", kFixAllTitle},
                               {"kind", kFixAllKind},
                               {"edit", workspace_.view().workspace_edit(*drafts)}}});
          });
    if (!params.context.only.empty() && !asks_for("quickfix")) return reply(Array());
    workspace_.when_current(
        file, [this, file, range = params.range, reply = std::move(reply)](const Review* review) mutable {
          View view = workspace_.view();
          reply(review ? quick_fixes(file, range, *review, view) : Array());
        });
  }

  void execute_command(const Raw& params, Reply reply) {
    const Array* arguments = params.fields.getArray("arguments");
    if (params.fields.getString("command") != kFixAllCommand || !arguments || arguments->empty())
      return reply(llvm::make_error<lsp::LSPError>("the one command is " + kFixAllCommand.str() + " URI",
                                                   lsp::ErrorCode::InvalidParams));
    auto uri = lsp::URIForFile::fromURI(arguments->front().getAsString().value_or(""));
    if (!uri) return reply(uri.takeError());
    workspace_.fix_all(
        file_of(*uri), [this, reply = std::move(reply)](llvm::Expected<edits::Drafts> drafts) mutable {
          if (!drafts) return reply(drafts.takeError());
          ask("workspace/applyEdit",
              Object{{"label", kFixAllTitle}, {"edit", workspace_.view().workspace_edit(*drafts)}});
          reply(nullptr);
        });
  }

  // Nothing depends on the editor's answer.
  void ask(llvm::StringLiteral method, Object params) {
    const auto ignore = [](const Value& /*id*/, llvm::Expected<Raw> answer) {
      llvm::consumeError(answer.takeError());
    };
    handler_.outgoingRequest<Value, Raw>(method, ignore)(std::move(params), ++requests_made_);
  }

  llvm::StringRef version_;
  Workspace workspace_;
  lsp::JSONTransport transport_;
  lsp::MessageHandler handler_{transport_};
  int requests_made_ = 0;
  bool can_watch_ = false;
  bool is_shut_down_ = false;
};

}  // namespace

int serve(MakeSession make_session, llvm::StringRef version) {
  return Server(std::move(make_session), version).run();
}

}  // namespace kernfit::server
