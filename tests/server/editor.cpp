#include "server/editor.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"

namespace kernfit::test {
namespace {

using llvm::json::Array;
using llvm::json::Object;
using llvm::json::Value;

Object to_json(Editor::Position at) { return Object{{"line", at.line}, {"character", at.character}}; }

Object range(Editor::Position start, Editor::Position end) {
  return Object{{"start", to_json(start)}, {"end", to_json(end)}};
}

}  // namespace

Editor::Editor(const Workspace& folder) : folder_(folder) {
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  server_ = fork();
  if (server_ == 0) {
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    setenv("XDG_CACHE_HOME", build_path("test-cache").c_str(), /*replace=*/1);
    execl(build_path("kernfit").c_str(), "kernfit", "server", nullptr);
    _exit(127);
  }
  close(ends[1]);
  socket_ = ends[0];
  request("initialize", "", Object{{"capabilities", Object()}});
  notify("initialized", "");
}

Editor::~Editor() {
  close(socket_);
  if (server_ > 0) waitpid(server_, nullptr, 0);
}

void Editor::send(Object message) {
  message["jsonrpc"] = "2.0";
  const std::string body = formatted("{0}", Value(std::move(message)));
  const std::string whole = formatted("Content-Length: {0}\r\n\r\n{1}", body.size(), body);
  EXPECT_EQ(::send(socket_, whole.data(), whole.size(), MSG_NOSIGNAL), static_cast<ssize_t>(whole.size()));
}

std::optional<Object> Editor::receive() {
  for (;;) {
    const auto [header, rest] = llvm::StringRef(received_).split("\r\n\r\n");
    if (size_t length = 0;
        llvm::to_integer(header.split(' ').second, length) && !rest.empty() && rest.size() >= length) {
      Object message = *llvm::cantFail(llvm::json::parse(rest.take_front(length))).getAsObject();
      received_ = rest.drop_front(length).str();
      if (const Object* params = message.getObject("params"); params && params->get("diagnostics"))
        published_[params->getString("uri")->str()].push_back(*params->getArray("diagnostics"));
      return message;
    }
    pollfd watched{socket_, POLLIN, 0};
    std::array<char, 1 << 16> buffer;
    const ssize_t size = poll(&watched, 1, 60'000) > 0 ? read(socket_, buffer.data(), buffer.size()) : 0;
    if (size <= 0) {
      ADD_FAILURE() << "the server does not answer";
      return std::nullopt;
    }
    received_.append(buffer.data(), size);
  }
}

void Editor::open(const std::string& file, std::optional<std::string> text) {
  const Object item{{"uri", uri(file)},
                    {"languageId", ""},
                    {"version", ++counter_},
                    {"text", text ? *text : folder_.read(file)}};
  send(Object{{"method", "textDocument/didOpen"}, {"params", Object{{"textDocument", Object(item)}}}});
}

void Editor::type(const std::string& file, Position start, Position end, const std::string& text) {
  send(Object{
      {"method", "textDocument/didChange"},
      {"params", Object{{"textDocument", Object{{"uri", uri(file)}, {"version", ++counter_}}},
                        {"contentChanges", Array{Object{{"range", range(start, end)}, {"text", text}}}}}}});
}

void Editor::notify(const std::string& method, const std::string& file) {
  send(Object{{"method", method}, {"params", Object{{"textDocument", Object{{"uri", uri(file)}}}}}});
}

Value Editor::request(const std::string& method, const std::string& file, Object params) {
  return answer(ask(method, file, std::move(params)));
}

int Editor::ask(const std::string& method, const std::string& file, Object params) {
  const int id = ++counter_;
  params["textDocument"] = Object{{"uri", uri(file)}};
  send(Object{{"id", id}, {"method", method}, {"params", std::move(params)}});
  return id;
}

Value Editor::answer(int id) {
  while (const auto message = receive()) {
    if (message->getInteger("id") != id || message->get("method")) continue;
    if (const Value* result = message->get("result")) return *result;
    ADD_FAILURE() << formatted("{0}", Value(Object(*message)));
    break;
  }
  return nullptr;
}

std::vector<std::string> Editor::next_diagnostics(const std::string& file) {
  std::vector<Array>& waiting = published_[uri(file)];
  while (waiting.empty())
    if (!receive()) return {"none came"};
  std::vector<std::string> result;
  for (const Value& value : waiting.front()) {
    const Object& diagnostic = *value.getAsObject();
    const Object& start = *diagnostic.getObject("range")->getObject("start");
    result.push_back(formatted("{0}:{1}-{2} {3}", *start.get("line"), *start.get("character"),
                               *diagnostic.getObject("range")->getObject("end")->get("character"),
                               *diagnostic.getString("code")));
  }
  waiting.erase(waiting.begin());
  return result;
}

std::string Editor::hover(const std::string& file, Position at) {
  const Value hover = request("textDocument/hover", file, Object{{"position", to_json(at)}});
  return hover.getAsObject() ? hover.getAsObject()->getObject("contents")->getString("value")->str() : "";
}

Array Editor::actions(const std::string& file, int line, Array only) {
  const Value actions =
      request("textDocument/codeAction", file,
              Object{{"range", range({line, 0}, {line, 0})},
                     {"context", Object{{"diagnostics", Array()}, {"only", std::move(only)}}}});
  return actions.getAsArray() ? *actions.getAsArray() : Array();
}

int Editor::quit() {
  request("shutdown", "");
  notify("exit", "");
  int status = -1;
  waitpid(std::exchange(server_, -1), &status, 0);
  return status;
}

}  // namespace kernfit::test
