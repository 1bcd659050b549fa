include(GNUInstallDirs)
install(TARGETS reasoning-alias)
install(FILES man/reasoning-alias.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES scripts/completions/reasoning-alias.bash RENAME reasoning-alias
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES scripts/completions/reasoning-alias.fish
        DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# Under /usr, Debian's zsh looks in a folder of its own. The prefix is known only when installing.
install(CODE [[
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
]])
install(FILES scripts/completions/_reasoning-alias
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
set(CPACK_DEBIAN_PACKAGE_SUGGESTS curl)
include(CPack)
