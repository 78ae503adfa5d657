# A program built without the sanitizers cannot load a library built with them.
if(NOT SUMAC_SANITIZE)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  add_test(NAME install.prefix COMMAND sh -c [[rm -rf "$2" && "$0" --install "$1" --prefix "$2" && "$3" "$2"]]
    ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${prefix} ${CMAKE_CURRENT_SOURCE_DIR}/check)
endif()
