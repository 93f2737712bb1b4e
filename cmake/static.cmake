# The static program is linked twice. release/order.py runs the first, to find the order of functions for the second.

add_executable(adze_unordered src/main.cpp)
target_link_libraries(adze_unordered PRIVATE adze_library)
set(order "${PROJECT_BINARY_DIR}/order.ld")
add_custom_command(
  OUTPUT "${order}"
  COMMAND env "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench" /usr/bin/python3 -B "${PROJECT_SOURCE_DIR}/release/order.py"
          "${ADZE_QEMU}" $<TARGET_FILE:adze_unordered> "${order}"
  DEPENDS adze_unordered release/order.py
  VERBATIM)
add_custom_target(adze_order DEPENDS "${order}")
add_dependencies(adze adze_order)
target_link_options(adze PRIVATE -s "LINKER:-T,${order}")
set_target_properties(adze PROPERTIES LINK_DEPENDS "${order}")
