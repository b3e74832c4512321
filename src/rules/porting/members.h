#pragma once

// Members that were removed from the toolkit's structs, as in `properties.clockRate`.

#include "rules/porting/project_text.h"

namespace kernfit::rules {

// The tokens of the object before the `.` or `->` that precedes `member`. Empty if there is none.
SourceText::Run object_of(const SourceText& source, size_t member);

// Whether the nearest declaration of that object gives it this type.
bool has_type(ProjectText& project, const SourceText& source, SourceText::Run object, llvm::StringRef type);

// The device number that cudaGetDeviceProperties was given for the object, if it still means the same here.
std::optional<std::string> device_of(const SourceText& source, SourceText::Run object);

// Whether the expression is assigned to, stepped or has its address taken.
bool is_written(const SourceText& source, SourceText::Run expression);

}  // namespace kernfit::rules
