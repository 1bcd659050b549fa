include(GNUInstallDirs)
install(TARGETS reasoning-alias)
install(FILES man/reasoning-alias.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The program writes its own completions, so a build for another machine has none.
set(completions ${CMAKE_BINARY_DIR}/completions)
if(NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY ${completions})
  foreach(shell bash fish zsh)
    add_custom_command(TARGET reasoning-alias POST_BUILD
                       COMMAND reasoning-alias --completions ${shell} > ${completions}/${shell})
  endforeach()
endif()
install(FILES ${completions}/bash RENAME reasoning-alias OPTIONAL
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${completions}/fish RENAME reasoning-alias.fish OPTIONAL
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# Under /usr, Debian's zsh looks in a folder of its own. The prefix is known only when installing.
install(CODE [[
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
]])
install(FILES ${completions}/zsh RENAME _reasoning-alias OPTIONAL
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/\${folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The reasoning-alias maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads a chat completion request, response or stream, renames or converts its reasoning
field, and leaves every other byte as it was.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
if(RA_LISTEN) # It is loaded and not linked, so dpkg-shlibdeps does not see it.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 (>= 7.66)")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS curl)
include(CPack)
