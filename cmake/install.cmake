# What `cmake --install` puts in place, and the two Debian packages that `cpack` makes of it.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS adze COMPONENT program)
if(SKBUILD)
  install(TARGETS adze DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT wheel)
endif()
install(DIRECTORY docs/ DESTINATION "${CMAKE_INSTALL_DOCDIR}" COMPONENT program)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright COMPONENT program)

# The program writes these itself, from its tables of commands and flags.
function(adze_install_printed arguments name folder)
  set(output "${PROJECT_BINARY_DIR}/printed/${name}")
  install(CODE "
    file(MAKE_DIRECTORY \"${PROJECT_BINARY_DIR}/printed\")
    execute_process(COMMAND \"$<TARGET_FILE:adze>\" ${arguments} OUTPUT_FILE \"${output}\" COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT program)
  install(FILES "${output}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${folder}" COMPONENT program)
endfunction()
adze_install_printed("manual" adze.1 man/man1)
adze_install_printed("completions bash" adze bash-completion/completions)
adze_install_printed("completions zsh" _adze zsh/vendor-completions)
adze_install_printed("completions fish" adze.fish fish/vendor_completions.d)

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/adze")
install(TARGETS adze_api adze_library adze_dependencies EXPORT adzeTargets COMPONENT library)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
install(EXPORT adzeTargets NAMESPACE adze:: DESTINATION "${config_folder}" COMPONENT library)
write_basic_package_version_file(adzeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/adzeConfig.cmake "${PROJECT_BINARY_DIR}/adzeConfigVersion.cmake"
        DESTINATION "${config_folder}" COMPONENT library)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The adze maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME adze)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
# libcurl is loaded on first use, so dpkg-shlibdeps does not see it.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "libcurl4, ca-certificates")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "git, bubblewrap, universal-ctags")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "python3, nodejs, ffmpeg, espeak-ng, poppler-utils")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libadze-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS libcurl4 ca-certificates nlohmann-json3-dev ${adze_library_packages})
include(CPack)
