# CPack's settings for the .deb. scripts/package gives it the tree, the version and the dependencies.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME fabricgate)
set(CPACK_PACKAGE_FILE_NAME fabricgate)
set(CPACK_INSTALLED_DIRECTORIES $ENV{TREE} usr)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "validator of GPU cluster networks")
set(CPACK_PACKAGE_DESCRIPTION
"fabricgate checks that a GPU cluster's fabric carries an all-reduce over the
transport that it should, as fast as it should, and says what to repair if not.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
# A .deb must give a maintainer's address. This one is a placeholder.
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The fabricgate authors <authors@fabricgate.invalid>")
set(CPACK_DEBIAN_PACKAGE_SECTION net)
# The agent loads libfabric and libibverbs at run time, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "$ENV{LINKED}, libfabric1, libibverbs1")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, openssh-client")
