# Each file is one CTest test on the CPU, which shows as skipped if part of it could not run. All that needs a GPU is one more.
function(sumac_add_python_test name marks)
  add_test(NAME python.${name}
    COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider -m ${marks} ${ARGN}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SUMAC=$<TARGET_FILE:sumac>")
endfunction()

foreach(topic IN ITEMS arrays calls dask files manual mistakes program)
  sumac_add_python_test(${topic}.cpu "not gpu and not optional" test_${topic}.py)
endforeach()
sumac_add_python_test(libraries.cpu "not gpu and optional")
sumac_add_python_test(libraries.cuda gpu)
