find_package(JPEG REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(OpenEXR 3.1 REQUIRED)
find_package(PNG 1.6.31 REQUIRED)
find_package(pugixml 1.11 REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SMALL_CODECS REQUIRED IMPORTED_TARGET GLOBAL libdeflate liblzf libzstd stb)

# Linking these would add milliseconds to every start, so they are opened for the files that need them.
add_library(sumac_late_libraries INTERFACE)
foreach(package IN ITEMS blosc cfitsio hdf5)
  string(TOUPPER ${package} name)
  pkg_check_modules(${name} REQUIRED ${package})
  list(FILTER ${name}_LINK_LIBRARIES INCLUDE REGEX "lib${package}[^/]*$")
  list(GET ${name}_LINK_LIBRARIES 0 library)
  file(REAL_PATH ${library} library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" headers "${headers}")
  cmake_path(REPLACE_FILENAME library ${CMAKE_MATCH_1})
  target_compile_definitions(sumac_late_libraries INTERFACE SUMAC_${name}_FILE="${library}")
  target_include_directories(sumac_late_libraries SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
  set_property(GLOBAL APPEND PROPERTY SUMAC_LATE_LIBRARIES ${library})
endforeach()
target_compile_definitions(sumac_late_libraries INTERFACE H5_USE_110_API)

set(reading_sources
  array.cpp axes.cpp box_columns.cpp boxes.cpp cursor.cpp decoder.cpp descriptor.cpp extent.cpp foreign.cpp gather.cpp
  inflate.cpp input_stream.cpp layout.cpp number_table.cpp read_ahead.cpp reader.cpp records.cpp regrid.cpp source.cpp
  source_builder.cpp stack.cpp chunked_array.cpp gzip.cpp parts.cpp picture_end.cpp series.cpp zip.cpp
  formats/fits/read.cpp formats/fits/read_tiles.cpp formats/fits/rice_check.cpp
  formats/hdf5/read.cpp formats/hdf5/read_samples.cpp
  formats/nifti/read.cpp formats/npz/read.cpp formats/zarr/read.cpp formats/zarr/read_array.cpp
  formats/zarr/read_chunks.cpp formats/zarr/read_store.cpp
  formats/exr/chunks.cpp formats/exr/dwa_check.cpp formats/exr/piz_check.cpp formats/exr/read.cpp
  formats/exr/read_pixels.cpp formats/jpeg/read.cpp formats/npy/read.cpp formats/nrrd/read.cpp formats/nrrd/read_fields.cpp
  formats/nrrd/read_header.cpp formats/nrrd/read_samples.cpp formats/png/read.cpp formats/png/read_chunks.cpp
  formats/pnm/read.cpp formats/point_cloud/read.cpp formats/stb/palettes.cpp formats/stb/read.cpp formats/text/read.cpp
  formats/tiff/read.cpp formats/tiff/read_directories.cpp formats/tiff/read_handle.cpp formats/tiff/read_mask.cpp
  formats/tiff/read_meaning.cpp formats/tiff/read_page.cpp formats/tiff/read_series.cpp deflate_reader.cpp)

set(shared_sources
  format.cpp notes.cpp number_text.cpp parallel.cpp sample_loops.cpp text.cpp widen.cpp formats/exif.cpp
  formats/exr/attributes.cpp formats/exr/residual.cpp formats/jpeg/markers.cpp formats/png/attributes.cpp
  formats/png/rows.cpp formats/tiff/description.cpp formats/tiff/gdal.cpp formats/tiff/imagej.cpp formats/tiff/ome.cpp
  formats/tiff/tags.cpp chunk_codecs.cpp late_library.cpp formats/fits/cards.cpp formats/hdf5/library.cpp
  formats/nifti/header.cpp formats/nifti/place.cpp formats/zarr/ome.cpp)

set(writing_sources
  deflate.cpp encode_queue.cpp hidden_name.cpp output.cpp packing.cpp piece_writer.cpp scratch_file.cpp writer.cpp
  formats/exr/write.cpp formats/jpeg/write.cpp formats/npy/write.cpp formats/npy/write_list.cpp formats/nrrd/write.cpp
  formats/png/write.cpp formats/pnm/write.cpp formats/point_cloud/fields.cpp formats/point_cloud/write.cpp
  formats/point_cloud/write_lzf.cpp formats/text/write.cpp formats/tiff/write.cpp formats/tiff/write_handle.cpp
  formats/tiff/write_tags.cpp array_encoder.cpp store_draft.cpp formats/fits/write.cpp formats/fits/write_header.cpp
  formats/hdf5/write.cpp formats/nifti/write.cpp formats/npz/write.cpp formats/zarr/write.cpp
  formats/zarr/write_metadata.cpp parallel_append.cpp run_deflate.cpp)

add_library(sumac_io STATIC ${reading_sources} ${shared_sources} ${writing_sources})
target_link_libraries(sumac_io
  PUBLIC sumac_core
  PRIVATE JPEG::JPEG nlohmann_json::nlohmann_json OpenEXR::OpenEXR PkgConfig::SMALL_CODECS PNG::PNG pugixml::pugixml
          sumac_late_libraries TBB::tbb TIFF::TIFF ZLIB::ZLIB ${CMAKE_DL_LIBS})
# These loops are worth vectorising, which -O2 rarely does. With headers precompiled at -O2, GCC leaves some scalar.
set_source_files_properties(sample_loops.cpp widen.cpp formats/exr/write.cpp formats/png/rows.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>" SKIP_PRECOMPILE_HEADERS ON)
