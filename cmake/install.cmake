# `cmake --install` and the Debian package: the program with its manual, and the dedup library.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

function(bloomcrawl_manual format name destination)
  set(file ${PROJECT_BINARY_DIR}/manual/${name})
  add_custom_command(OUTPUT ${file} DEPENDS bloomcrawl
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/manual
    COMMAND bloomcrawl manual --format ${format} > ${file})
  add_custom_target(manual_${format} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${destination})
endfunction()

install(TARGETS bloomcrawl)
bloomcrawl_manual(man bloomcrawl.1 ${CMAKE_INSTALL_MANDIR}/man1)
bloomcrawl_manual(bash bloomcrawl ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
bloomcrawl_manual(fish bloomcrawl.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(DIRECTORY configs docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/bloomcrawl)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/bloomcrawl)
install(TARGETS dedup files EXPORT bloomcrawl ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/bloomcrawl
        INCLUDES DESTINATION ${headers})
install(DIRECTORY dedup DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(FILES storage/file.h storage/folder.h DESTINATION ${headers}/storage)
install(EXPORT bloomcrawl NAMESPACE bloomcrawl:: FILE bloomcrawl-targets.cmake DESTINATION ${package})
write_basic_package_version_file(bloomcrawl-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/bloomcrawl-config.cmake ${PROJECT_BINARY_DIR}/bloomcrawl-config-version.cmake
        DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bloomcrawl project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "web crawler that loses no page, in flat memory")
set(CPACK_PACKAGE_DESCRIPTION "It archives sites, makes text corpora and checks links.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "redis-server, libfmt-dev, libtbb-dev, libxxhash-dev, pkg-config")
include(CPack)
