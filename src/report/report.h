#pragma once

#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

#include <string>
#include <vector>

#include "report/excerpts.h"
#include "report/finding.h"

namespace kernfit::report {

// Everything that one command has to say.
struct Report {
  std::vector<Finding> findings;
  llvm::json::Object fields;  // stand beside "version" and "findings" in JSON
  std::string preface;        // text output only: comes before the findings
  std::string summary;        // text output only: comes after them
  base::FileStore store;      // the text that the findings point into
  QuotedLines quoted;
};

enum class Format { text, concise, json, sarif, github };

// What SARIF tells of the program that made a report.
struct Tool {
  std::string version;
  std::string (*rule_summary)(Rule) = nullptr;
  llvm::StringRef (*rule_page)(Rule) = nullptr;
};

void print(const Report& report, Format format, llvm::raw_ostream& out, const Tool& tool = {});

// A JSON string from bytes that may not be UTF-8.
llvm::json::Value json_text(llvm::StringRef bytes);

// The members of the report's JSON object, for a command that streams members of its own beside them.
void write_members(const Report& report, llvm::json::OStream& json);

void print_text(const Report& report, llvm::raw_ostream& out);
void print_concise(const Report& report, llvm::raw_ostream& out);
void print_json(const Report& report, llvm::raw_ostream& out);
void print_sarif(const Report& report, const Tool& tool, llvm::raw_ostream& out);
void print_github(const Report& report, llvm::raw_ostream& out);

// "a.cu:3:5: ", "a.cu: ", or nothing.
std::string place_prefix(const Location& where);

// For formats that take one piece of prose: the message, the label, the notes and the fix, a line each.
std::string full_message(const Finding& finding);

}  // namespace kernfit::report
