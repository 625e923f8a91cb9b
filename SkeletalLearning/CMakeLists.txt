set(MODULE_NAME SkeletalLearning)

# Only listed files ship, so the lists are taken from the tree.
file(GLOB_RECURSE MODULE_PYTHON_SCRIPTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  SkeletalLearningLib/*.py
  skeletal_learning/*.py
  )
file(GLOB_RECURSE MODULE_PYTHON_RESOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  Resources/*.png
  Resources/*.py
  Resources/*.ui
  skeletal_learning/*.html
  skeletal_learning/*.js
  skeletal_learning/*.npz
  skeletal_learning/*.txt
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_NAME}.py ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
