# Every library is linked statically, so the program starts in a few milliseconds and needs only glibc.
# Debian's CMake packages for Clang and LLVM name the shared libLLVM, so the archives are listed here.

function(kernfit_static_dependency name)
  cmake_parse_arguments(ARG "" "" "LIBRARIES;NEEDS" ${ARGN})
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  foreach(library IN LISTS ARG_LIBRARIES)
    find_library(KERNFIT_LIB_${library} lib${library}.a HINTS ${KERNFIT_LLVM_ROOT}/lib REQUIRED)
    target_link_libraries(${name} INTERFACE ${KERNFIT_LIB_${library}})
    set_property(GLOBAL APPEND PROPERTY KERNFIT_THIRD_PARTY_FILES ${KERNFIT_LIB_${library}})
  endforeach()
  target_link_libraries(${name} INTERFACE ${ARG_NEEDS})
endfunction()

set(KERNFIT_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where Clang and LLVM 22 are installed")
set(KERNFIT_CLANG_HEADERS ${KERNFIT_LLVM_ROOT}/lib/clang/22/include)

kernfit_static_dependency(dep::compression LIBRARIES z zstd lz4)
kernfit_static_dependency(dep::llvm LIBRARIES LLVMSupport LLVMDemangle NEEDS dep::compression)
target_include_directories(dep::llvm INTERFACE ${KERNFIT_LLVM_ROOT}/include)
kernfit_static_dependency(dep::llvm_lsp LIBRARIES LLVMSupportLSP NEEDS dep::llvm)
kernfit_static_dependency(dep::llvm_object NEEDS dep::llvm LIBRARIES
  LLVMDebugInfoDWARF LLVMDebugInfoDWARFLowLevel LLVMObject LLVMTextAPI LLVMIRReader LLVMAsmParser LLVMBitReader
  LLVMMCParser LLVMMC LLVMCore LLVMRemarks LLVMBitstreamReader LLVMBinaryFormat LLVMTargetParser)
kernfit_static_dependency(dep::llvm_symbolize NEEDS dep::llvm_object LIBRARIES
  LLVMSymbolize LLVMDebugInfoGSYM LLVMDebugInfoPDB LLVMDebugInfoCodeView LLVMDebugInfoMSF LLVMDebugInfoBTF)
kernfit_static_dependency(dep::clang NEEDS dep::llvm_symbolize LIBRARIES
  clangFrontend clangDriver clangOptions clangParse clangSerialization clangSema clangAPINotes clangEdit
  clangAnalysisLifetimeSafety clangAnalysis clangASTMatchers clangAST clangLex clangBasic clangSupport
  LLVMWindowsDriver LLVMOption LLVMPlugins LLVMFrontendOpenMP LLVMFrontendOffloading LLVMFrontendAtomic
  LLVMFrontendDirective LLVMFrontendHLSL LLVMFrontendDriver LLVMObjectYAML LLVMScalarOpts
  LLVMAggressiveInstCombine LLVMInstCombine LLVMTransformUtils LLVMAnalysis LLVMProfileData)
kernfit_static_dependency(dep::archive LIBRARIES archive lzma bz2 nettle acl NEEDS dep::compression)
kernfit_static_dependency(dep::re2 LIBRARIES re2)
kernfit_static_dependency(dep::pugixml LIBRARIES pugixml)

# Header-only libraries. The packages' licence notices are gathered from KERNFIT_THIRD_PARTY_FILES.
find_file(KERNFIT_HEADER_cli11 CLI/CLI.hpp REQUIRED)
find_file(KERNFIT_HEADER_toml toml++/toml.h REQUIRED)
set_property(GLOBAL APPEND PROPERTY KERNFIT_THIRD_PARTY_FILES ${KERNFIT_HEADER_cli11} ${KERNFIT_HEADER_toml})
