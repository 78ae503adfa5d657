// FITS, NIfTI, HDF5 and NPZ as other programs write them, and the formats that are refused by name.
#include <fmt/core.h>

#include <cstring>

#include "cli/shell.hpp"

namespace sumac::test {
namespace {

using namespace std::string_literals;

std::string fits_hdu(const std::vector<std::string>& cards, std::string samples) {
  constexpr std::size_t kBlock = 2880;
  std::string header;
  for (const std::string& card : cards) {
    const std::size_t equals = card.find('=');
    header += fmt::format("{:8}= {:70}", card.substr(0, equals), card.substr(equals + 1));
  }
  samples.resize((samples.size() + kBlock - 1) / kBlock * kBlock);
  return fmt::format("{:{}}", header + "END", kBlock) + samples;
}

/// BITPIX 16, and stored 1 -99; 3 4.
std::string small_fits(std::vector<std::string> cards) {
  cards.insert(cards.begin(), {"SIMPLE=T", "BITPIX=16", "NAXIS=2", "NAXIS1=2", "NAXIS2=2"});
  return fits_hdu(cards, "\0\1\xff\x9d\0\3\0\4"s);
}

template <class T>
std::string with_field(std::string header, std::size_t offset, T value) {
  std::memcpy(&header[offset], &value, sizeof value);
  return header;
}

TEST_CASE("FITS applies its scale and its blank") {
  const Shell sh;
  sh.write("a.fits", small_fits({"BSCALE=2", "BLANK=-99"}));
  CHECK(sh.grid("sumac convert a.fits") == "2 nan; 6 8");
  CHECK(sh.grid("sumac convert a.fits --raw --nodata none") == "1 -99; 3 4");
  CHECK(sh.grid("sumac convert a.fits --raw --nodata none --format fits.fz | sumac convert") == "2 nan; 6 8");
  sh.write("u.fits", small_fits({"BZERO=3.2768D4", "BLANK=3"}));
  CHECK(sh.grid("sumac convert u.fits") == "32769 32669; nan 32772");
  CHECK_THAT(sh.ok("sumac info u.fits --nodata none"), mentions("u16"));
}

TEST_CASE("FITS keeps its cards, and a crop moves the reference pixel, through a pipe too") {
  const Shell sh;
  sh.write("a.fits",
           small_fits({"OBJECT='M 31'", "CTYPE1='RA---TAN'", "CRPIX1=1.5", "CTYPE2='DEC--TAN'", "DATAMAX=4"}));
  const auto cards = [&](const std::string& command) {
    return sh.ok(
        command +
        " --format fits | head -c 2880 | fold -w 80 | grep -E '^(OBJ|CRPIX|DATA)' | tr -d ' ' | paste -s -d ' '");
  };
  CHECK(cards("sumac convert a.fits") == "OBJECT='M31' CRPIX1=1.5 DATAMAX=4\n");
  CHECK(cards("sumac convert a.fits --crop 1,1,1,1 | sumac calc 'a + 1'") == "OBJECT='M31' CRPIX1=0.5 CRPIX2=-1\n");
}

TEST_CASE("--part picks an HDU by number or name") {
  const Shell sh;
  const auto image = [](const std::string& name, char sample) {
    return fits_hdu({"XTENSION='IMAGE'", "BITPIX=8", "NAXIS=1", "NAXIS1=1", "EXTNAME='" + name + "'"}, {sample});
  };
  sh.write("a.fits", fits_hdu({"SIMPLE=T", "BITPIX=8", "NAXIS=0"}, "") + image("SCI", 5) + image("ERR", 6));
  CHECK(sh.grid("sumac convert a.fits") == "5");
  CHECK(sh.grid("sumac convert a.fits --part err") == "6");
  CHECK(sh.grid("sumac convert a.fits --part 2") == "6");
  CHECK_THAT(sh.ok("sumac info a.fits"), mentions("1 SCI") && mentions("2 ERR"));
  sh.refuses("sumac convert a.fits --part 0", 2, {"a.fits", "1 SCI"});
}

TEST_CASE("NIfTI applies its scale unless the slope is 0 or NaN") {
  const Shell sh;
  sh.write_grid("plain.nii", "1 2 3", DType::U8);
  const std::string shifted = with_field(sh.read("plain.nii"), 116, 10.0F);
  sh.write("a.nii", with_field(shifted, 112, 0.5F));
  CHECK(sh.grid("sumac convert a.nii") == "10.5 11 11.5");
  CHECK(sh.grid("sumac convert a.nii --raw") == "1 2 3");
  CHECK(sh.grid("gzip <a.nii | sumac convert --raw --format nii | sumac convert") == "10.5 11 11.5");
  for (const f32 slope : {0.0F, NAN}) {
    sh.write("a.nii", with_field(shifted, 112, slope));
    CHECK(sh.grid("sumac convert a.nii") == "1 2 3");
  }
}

TEST_CASE("a NIfTI pair is read by either name, and is not written over") {
  const Shell sh;
  sh.write_grid("plain.nii", "1 2 3", DType::U8);
  sh.write("a.hdr", with_field(with_field(sh.read("plain.nii").substr(0, 348), 345, 'i'), 108, 0.0F));
  sh.refuses("sumac convert a.hdr", 1, {"a.hdr", ".img"});
  sh.write("a.img", "\4\5\6");
  CHECK(sh.grid("sumac convert a.hdr") == "4 5 6");
  CHECK(sh.grid("sumac convert a.img") == "4 5 6");
  sh.refuses("sumac convert a.hdr --format nii -o a.img", 2, {"input too"});
}

TEST_CASE("NIfTI's space is NRRD's turned about z, and a crop moves the origin") {
  const Shell sh;
  sh.write("a.nrrd",
           "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\nspace: left-posterior-superior\n"
           "space directions: (0,2,0) (3,0,0) (0,0,4)\nspace origin: (10,20,30)\n\n\1\2\3\4\5\6\7\x08");
  sh.ok("sumac convert a.nrrd -o whole.nii.gz; sumac convert whole.nii.gz --crop 1,0,1,1,2,1 -o part.nii");
  CHECK_THAT(sh.ok("sumac info part.nii"),
             mentions("origin: [-10.0,-22.0,34.0]") && mentions("[[0.0,-2.0,0.0],[-3.0,0.0,0.0],[0.0,0.0,4.0]]"));
  CHECK(sh.ok("sumac calc 'max(abs(a - b))' a.nrrd whole.nii.gz 2>&1") == "0\n");
  // The qform alone says the same.
  sh.ok("sumac convert a.nrrd -o both.nii");
  sh.write("qform.nii", with_field(sh.read("both.nii"), 254, i16{0}));
  CHECK(sh.ok("sumac calc 'max(abs(a - b))' a.nrrd qform.nii 2>&1") == "0\n");
}

TEST_CASE("a header that claims a huge size is refused at once") {
  const Shell sh;
  sh.write("a.fits", fits_hdu({"SIMPLE=T", "BITPIX=-64", "NAXIS=2", "NAXIS1=900000", "NAXIS2=900000"}, "1"));
  sh.write_grid("plain.nii", "1 2 3", DType::U8);
  sh.write("a.nii", with_field(sh.read("plain.nii"), 40, std::array<i16, 4>{3, 32767, 32767, 32767}));
  sh.ok("gzip -k a.fits a.nii");
  for (const std::string name : {"a.fits", "a.fits.gz", "a.nii", "a.nii.gz"})
    sh.refuses("sumac calc 'mean(a)' --max-memory 50M " + name, 1, {name, "cut short"});
}

TEST_CASE("a stem leaves out a compound extension, and a store is one file of a batch") {
  const Shell sh;
  sh.ok(
      "mkdir in; for name in a.nii.gz b.fits.fz c.ome.zarr d.h5 e.npz f.fits.gz; do sumac calc x --size 3x2 --dtype u8 "
      "-o in/$name; done");
  sh.ok("sumac convert in -o out/ --format nii.gz; sumac convert in/c.ome.zarr/ -o more/");
  CHECK(sh.list("out") == "a.nii.gz b.nii.gz c.nii.gz d.nii.gz e.nii.gz f.nii.gz");
  CHECK(sh.list("more") == "c.tif");
  CHECK(sh.rows("sumac calc 'sum(a * b)' in out --no-header | cut -d, -f 2") == "10; 10; 10; 10; 10; 10");
}

TEST_CASE("a file of several datasets is an error that lists them, as info does") {
  const auto folder = science_corpus();
  if (!folder) return;
  const Shell sh;
  const std::string file = (*folder / "hdf5/hdf_v14_test1.hdf5").native();
  sh.refuses(fmt::format("sumac convert '{}'", file), 1, {"/dset1 (10, 20)", "/dset2", "--part"});
  sh.refuses(fmt::format("sumac convert '{}' --part other", file), 2, {"/dset1"});
  CHECK_THAT(sh.ok(fmt::format("sumac info '{}'", file)), mentions("/dset1 (10, 20)") && mentions("/dset2 (30, 20)"));
}

TEST_CASE("threads that start together on dithered FITS tiles read what one thread does") {
  const auto folder = science_corpus();
  if (!folder) return;
  const Shell sh;
  sh.ok(
      fmt::format("for n in $(seq 8); do cp '{}' $n.fits; done", (*folder / "fits/compressed_with_nan.fits").native()));
  // The table of dithers is made once in a process, so each trial is a new one.
  const std::string stack = "sumac convert ?.fits --stack --format npy -o - --threads";
  CHECK(sh.ok(fmt::format("for n in $(seq 100); do {} 4 | cksum; done | sort -u", stack)) ==
        sh.ok(stack + " 1 | cksum"));
}

TEST_CASE("video and other foreign files are refused by name, with a converter") {
  const Shell sh;
  for (const auto& [start, title, remedy] : {std::tuple{"\0\0\0 ftypisom"s, "video", "ffmpeg"},
                                             {"\x1a\x45\xdf\xa3"s, "video", "ffmpeg"},
                                             {"\0\0\0\x18"
                                              "ftypheic"s,
                                              "HEIF", "ImageMagick"},
                                             {"\x70\0\0\0\x10\0\0\0*"s, "LIF", "bfconvert"},
                                             {std::string(208, '\0') + "MAP DA", "MRC", "bfconvert"}}) {
    sh.write("file", start + std::string(64, '\0'));
    sh.refuses("sumac info file", 1, {title, remedy});
  }
}

}  // namespace
}  // namespace sumac::test
