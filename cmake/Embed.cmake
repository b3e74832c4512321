# kernfit_embed(TARGET NAME BASE FILE...) builds the files, named relative to BASE, into TARGET.
# "resources/NAME.h" then declares `base::Resources kernfit::resources::NAME()`.
function(kernfit_embed target name base)
  set(directory ${PROJECT_BINARY_DIR}/generated/resources)
  set(index 0)
  foreach(file IN LISTS ARGN)
    set(symbol kernfit_${name}_${index})
    string(APPEND data "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${base}/${file}\"\n"
                       "${symbol}_end: .byte 0\n.popsection)\");\n"
                       "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND rows "    {\"${file}\", ${symbol}, ${symbol}_end},\n")
    list(APPEND paths ${base}/${file})
    math(EXPR index "${index} + 1")
  endforeach()
  file(CONFIGURE OUTPUT ${directory}/${name}.h CONTENT
    "#pragma once\n#include \"base/resources.h\"\nnamespace kernfit::resources {\nbase::Resources ${name}();\n}\n")
  file(CONFIGURE OUTPUT ${directory}/${name}.cpp @ONLY CONTENT
    "#include \"resources/${name}.h\"\n#include \"resources/${name}_digest.h\"
${data}kernfit::base::Resources kernfit::resources::${name}() {
  static constexpr base::Resource files[] = {\n${rows}  };\n  return {files};\n}\n")
  # A compiler cache cannot see what the assembler includes, so the source includes a digest of it.
  add_custom_command(OUTPUT ${directory}/${name}_digest.h DEPENDS ${paths} VERBATIM
    COMMAND sh -c "echo // $(sha1sum \"$@\" | sha1sum) >\"$0\"" ${directory}/${name}_digest.h ${paths})
  target_sources(${target} PRIVATE ${directory}/${name}.cpp ${directory}/${name}_digest.h)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
