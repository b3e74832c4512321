# What `cmake --install` installs. The .deb, the tarball and the wheel all hold this one relocatable tree.

include(CMakePackageConfigHelpers)

target_sources(kernfit PRIVATE older_glibc.cpp)

foreach(shell bash zsh fish)
  add_custom_command(OUTPUT kernfit.${shell} DEPENDS kernfit VERBATIM
    COMMAND kernfit completion ${shell} > kernfit.${shell})
endforeach()

get_property(third_party GLOBAL PROPERTY KERNFIT_THIRD_PARTY_FILES)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
add_custom_command(OUTPUT THIRD-PARTY-NOTICES DEPENDS notices.sh ${third_party} VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/notices.sh ${third_party} ${runtime} > THIRD-PARTY-NOTICES)
add_custom_target(package_files ALL DEPENDS kernfit.bash kernfit.zsh kernfit.fish THIRD-PARTY-NOTICES)

write_basic_package_version_file(kernfit-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(METADATA.in METADATA @ONLY)

set(built ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS kernfit DESTINATION bin)
install(DIRECTORY ../include/kernfit DESTINATION include)
install(FILES kernfit-config.cmake ${built}/kernfit-config-version.cmake DESTINATION share/cmake/kernfit)
install(FILES ../LICENSE ${built}/THIRD-PARTY-NOTICES DESTINATION share/doc/kernfit)
install(DIRECTORY ../docs ../editors DESTINATION share/doc/kernfit)
install(FILES ${built}/kernfit.bash DESTINATION share/bash-completion/completions RENAME kernfit)
install(FILES ${built}/kernfit.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks in the first folder under /usr, and in the second under /usr/local, as others do.
install(FILES ${built}/kernfit.zsh DESTINATION share/zsh/vendor-completions RENAME _kernfit)
install(FILES ${built}/kernfit.zsh DESTINATION share/zsh/site-functions RENAME _kernfit)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kernfit authors")
set(CPACK_PACKAGE_FILE_NAME kernfit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "It names the line that does not fit, and repairs it. It needs no GPU and no compiler.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
