find_package(JPEG REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
find_package(PNG 1.6.31 REQUIRED)
find_package(pugixml 1.11 REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SMALL_CODECS REQUIRED IMPORTED_TARGET GLOBAL libdeflate liblzf stb)

set(reading_sources
  array.cpp axes.cpp box_columns.cpp boxes.cpp cursor.cpp decoder.cpp descriptor.cpp extent.cpp foreign.cpp gather.cpp
  inflate.cpp input_stream.cpp layout.cpp number_table.cpp read_ahead.cpp reader.cpp records.cpp regrid.cpp source.cpp
  source_builder.cpp stack.cpp
  formats/exr/chunks.cpp formats/exr/dwa_check.cpp formats/exr/piz_check.cpp formats/exr/read.cpp
  formats/exr/read_pixels.cpp formats/jpeg/read.cpp formats/npy/read.cpp formats/nrrd/read.cpp formats/nrrd/read_fields.cpp
  formats/nrrd/read_header.cpp formats/nrrd/read_samples.cpp formats/png/read.cpp formats/png/read_chunks.cpp
  formats/pnm/read.cpp formats/point_cloud/read.cpp formats/stb/palettes.cpp formats/stb/read.cpp formats/text/read.cpp
  formats/tiff/read.cpp formats/tiff/read_directories.cpp formats/tiff/read_handle.cpp formats/tiff/read_mask.cpp
  formats/tiff/read_meaning.cpp formats/tiff/read_page.cpp formats/tiff/read_series.cpp)

set(shared_sources
  format.cpp notes.cpp number_text.cpp parallel.cpp sample_loops.cpp text.cpp widen.cpp formats/exif.cpp
  formats/exr/attributes.cpp formats/exr/residual.cpp formats/jpeg/markers.cpp formats/png/attributes.cpp
  formats/png/rows.cpp formats/tiff/description.cpp formats/tiff/gdal.cpp formats/tiff/imagej.cpp formats/tiff/ome.cpp
  formats/tiff/tags.cpp)

set(writing_sources
  deflate.cpp encode_queue.cpp hidden_name.cpp output.cpp packing.cpp piece_writer.cpp scratch_file.cpp writer.cpp
  formats/exr/write.cpp formats/jpeg/write.cpp formats/npy/write.cpp formats/npy/write_list.cpp formats/nrrd/write.cpp
  formats/png/write.cpp formats/pnm/write.cpp formats/point_cloud/fields.cpp formats/point_cloud/write.cpp
  formats/point_cloud/write_lzf.cpp formats/text/write.cpp formats/tiff/write.cpp formats/tiff/write_handle.cpp
  formats/tiff/write_tags.cpp)

add_library(sumac_io STATIC ${reading_sources} ${shared_sources} ${writing_sources})
target_link_libraries(sumac_io
  PUBLIC sumac_core
  PRIVATE JPEG::JPEG nlohmann_json::nlohmann_json OpenEXR::OpenEXR PkgConfig::SMALL_CODECS PNG::PNG pugixml::pugixml
          TBB::tbb TIFF::TIFF ZLIB::ZLIB)
# These loops are worth vectorising, which -O2 rarely does. With headers precompiled at -O2, GCC leaves some scalar.
set_source_files_properties(sample_loops.cpp widen.cpp formats/exr/write.cpp formats/png/rows.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>" SKIP_PRECOMPILE_HEADERS ON)
