cmake_minimum_required(VERSION 3.21)
project(aqua_sensing)
find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)

if(BUILT_BY_PIP)
  include(cmake/python_types_only.cmake)
endif()
file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES std_msgs sensor_msgs)

include(cmake/ros_wheel_fixups.cmake)

install(PROGRAMS scripts/nodes DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME})

# On the pip route setuptools installs the Python package and the command.
if(NOT BUILT_BY_PIP)
  # Not ament_python_install_package(): rosidl has already called it for this name.
  install(DIRECTORY aqua_sensing/ DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
    REGEX "/aqua_sensing/(msg|srv|action)$" EXCLUDE
    PATTERN "__pycache__" EXCLUDE
    PATTERN "*.so" EXCLUDE)
  install(PROGRAMS scripts/aqua DESTINATION bin)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
