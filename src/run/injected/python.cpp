// Uses only functions that every CPython from 3.9 exports, found in the process if it has them.

#include "run/injected/python.h"

#include <dlfcn.h>
#include <unistd.h>

#include "run/injected/recorder.h"

namespace kernfit::run {
namespace {

using Object = void*;

template <class Result, class... Arguments>
Result python(const char* name, Arguments... arguments) {
  void* function = dlsym(RTLD_DEFAULT, name);
  return function ? reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...) : Result();
}

std::string file_of(Object frame) {
  Object code = python<Object>("PyFrame_GetCode", frame);
  Object name = code ? python<Object>("PyObject_GetAttrString", code, "co_filename") : nullptr;
  Object bytes = name ? python<Object>("PyUnicode_EncodeFSDefault", name) : nullptr;
  std::string file = bytes ? python<const char*>("PyBytes_AsString", bytes) : "";
  for (Object object : {bytes, name, code}) python<void>("Py_DecRef", object);
  python<void>("PyErr_Clear");
  return file;
}

// The innermost frame outside installed packages, or else the innermost. The caller holds the GIL.
void read_frames(Failure& failure) {
  if (python<Object>("PyErr_Occurred")) return;
  Object frame = python<Object>("PyEval_GetFrame");
  python<void>("Py_IncRef", frame);
  for (bool is_own = false; frame && !is_own;) {
    const std::string file = file_of(frame);
    is_own = !file.starts_with('<') && file.find("-packages/") == std::string::npos &&
             file.find("/lib/python3") == std::string::npos;
    if (is_own || failure.python_line == 0) {
      set_text(failure.python_file, real_path(file.c_str()));
      failure.python_line = python<int>("PyFrame_GetLineNumber", frame);
    }
    Object caller = is_own ? nullptr : python<Object>("PyFrame_GetBack", frame);
    python<void>("Py_DecRef", frame);
    frame = caller;
  }
}

// An error that was noticed has most likely been raised, and the interpreter is then in some handler.
int on_return(void* failure) {
  if (auto& failed = *static_cast<Failure*>(failure); failed.noticed == 0) read_frames(failed);
  return 0;
}

// PyGILState_Check says yes for every thread once a process has a second interpreter.
bool holds_gil() {
  Object current = python<Object>("PyThreadState_GetUnchecked");
  if (!current) current = python<Object>("_PyThreadState_UncheckedGet");
  return current && current == python<Object>("PyGILState_GetThisThreadState");
}

}  // namespace

void find_python_line(Failure& failure) {
  if (!python<int>("Py_IsInitialized")) return;
  if (holds_gil())
    read_frames(failure);
  else if (gettid() == getpid())  // pending calls run on the main thread
    python<int>("Py_AddPendingCall", &on_return, static_cast<void*>(&failure));
}

}  // namespace kernfit::run
