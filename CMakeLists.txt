cmake_minimum_required(VERSION 3.16.3...3.19.7 FATAL_ERROR)

project(SkeletalLearning)

set(EXTENSION_REPOSITORY "https://example.org/SkeletalLearning" CACHE STRING "Set this to where the extension is published")
set(EXTENSION_HOMEPAGE "${EXTENSION_REPOSITORY}#readme")
set(EXTENSION_CONTRIBUTORS "The SkeletalLearning developers")
set(EXTENSION_DESCRIPTION "S-reps, skeletal points and RBF surfaces from a segmentation in under a second, for one shape or a whole study.")
set(EXTENSION_ICONURL "${EXTENSION_REPOSITORY}/raw/main/SkeletalLearning/Resources/Icons/SkeletalLearning.png")
set(EXTENSION_SCREENSHOTURLS "${EXTENSION_REPOSITORY}/raw/main/docs/images/srep.png")
set(EXTENSION_DEPENDS "PyTorch" CACHE STRING "NA in SlicerSALT, which has no PyTorch extension")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(SkeletalLearning)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
