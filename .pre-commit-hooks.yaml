# Both hooks check the whole project, because a change to a header or a build file affects other files.
# kernfit's cache keeps that quick.

- id: kernfit
  name: kernfit
  description: Checks CUDA and OpenCL code. pre-commit compiles kernfit once, which needs its build dependencies.
  entry: kernfit check
  language: python
  pass_filenames: false
  files: &inputs '(?i)\.(cuh?|clh?|ocl|c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|in|inc|inl|ipp|tpp|pyx?|(ba)?sh|cmake|mk|make?|vcx?proj|props|targets|cproject|gitignore)$|(makefile|dockerfile|containerfile)[^/]*$|(^|/)(CMakeLists\.txt|CMake(User)?Presets\.json|compile_commands\.json|pyproject\.toml|kernfit[^/]*\.(toml|json))$'

- id: kernfit-system
  name: kernfit
  description: Checks CUDA and OpenCL code with the kernfit that is on the PATH.
  entry: kernfit check
  language: system
  pass_filenames: false
  files: *inputs
