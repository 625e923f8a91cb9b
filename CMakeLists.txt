cmake_minimum_required(VERSION 3.16.3...3.19.7 FATAL_ERROR)

project(SkeletalLearning)

# The Extensions Index reads these URLs from this file's text, so they must stay literal.
# Whoever publishes the extension replaces the repository here and in SkeletalLearning.json.
set(EXTENSION_HOMEPAGE "https://example.org/SlicerSkeletalLearning#readme")
set(EXTENSION_ICONURL "https://example.org/SlicerSkeletalLearning/raw/main/SkeletalLearning/Resources/Icons/SkeletalLearning.png")
set(EXTENSION_SCREENSHOTURLS "https://example.org/SlicerSkeletalLearning/raw/main/docs/images/srep.png https://example.org/SlicerSkeletalLearning/raw/main/docs/images/statistics.png")

set(EXTENSION_CONTRIBUTORS "The SkeletalLearning developers")
set(EXTENSION_DESCRIPTION "S-reps, thickness maps, skeletal points and RBF surfaces from a segmentation, for one shape or a whole study with its statistics.")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(SkeletalLearning)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
