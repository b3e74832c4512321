#pragma once

#include <vector>

#include "builds/uses_flags.h"
#include "flags/traced.h"

namespace kernfit::builds {

// Where a build file can give a command more words: they go between `before` and `after`.
struct Opening {
  FileSpan at;  // empty if there is no such place
  std::string before = " ";
  std::string after;
};

// One thing that a plain run of a build would do, as far as that can be told without running anything.
struct Step {
  enum class Kind {
    command,
    prerequisite,  // make needs the file in words[0], and has no rule for it
    include,       // a makefile includes the file in words[0], which is absent
    package,       // OpenCV is asked for as words[0], and is installed as words[1]
    unknown,       // something that cannot be followed; words[0] says what
  };

  Kind kind = Kind::command;
  std::vector<Traced> words;
  std::string directory;
  FileSpan where;
  bool is_doubtful = false;  // it stands under an undecided condition
  std::string target;        // the file that make runs it for

  Opening options;              // for a compiler's flags
  Opening folders;              // for -I, whose path is relative to `directory`
  Opening libraries;            // for the end of a link
  Opening new_folder;           // for the name of a folder that must be made first, which is relative to:
  std::string first_directory;  // where the step's line starts, before any `cd`
};

using Steps = std::vector<Step>;

// Whether it runs nvcc, links one of CUDA's libraries, or stops a makefile that names CUDA files.
bool uses_cuda(const Step& step);

}  // namespace kernfit::builds
