find_package(JPEG REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
find_package(PNG 1.6.31 REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SMALL_CODECS REQUIRED IMPORTED_TARGET GLOBAL libdeflate liblzf stb)

add_library(sumac_io STATIC
  axes.cpp boxes.cpp codec.cpp deflate.cpp format.cpp layout.cpp notes.cpp number_table.cpp number_text.cpp output.cpp
  parallel.cpp reader.cpp sample_loops.cpp source.cpp text.cpp widen.cpp writer.cpp
  formats/exif.cpp formats/exr_read.cpp formats/exr_write.cpp formats/jpeg.cpp formats/npy.cpp formats/nrrd_read.cpp
  formats/nrrd_write.cpp
  formats/png.cpp formats/png_rows.cpp formats/pnm.cpp formats/point_cloud.cpp formats/residual.cpp formats/stb.cpp
  formats/text_rows.cpp formats/tiff_axes.cpp formats/tiff_handle.cpp formats/tiff_page.cpp formats/tiff_read.cpp
  formats/tiff_write.cpp)
target_link_libraries(sumac_io
  PUBLIC sumac_core
  PRIVATE JPEG::JPEG nlohmann_json::nlohmann_json OpenEXR::OpenEXR PkgConfig::SMALL_CODECS PNG::PNG TBB::tbb TIFF::TIFF
          ZLIB::ZLIB)
# These loops are worth vectorising, which -O2 rarely does.
set_source_files_properties(sample_loops.cpp widen.cpp formats/exr_write.cpp formats/png_rows.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
