// Lets the host compiler's warnings and the linters see the kernel skeletons, which the product holds only as text.
#include "emulator/shim.hpp"

#define SUMAC_COORDINATE i32
#define SUMAC_WORDS 1

#include "sumac/codegen/kernels/lines.cuh"
#include "sumac/codegen/kernels/lookback.cuh"
#include "sumac/codegen/kernels/map.cuh"
#include "sumac/codegen/kernels/pick.cuh"
#include "sumac/codegen/kernels/select.cuh"
#include "sumac/codegen/kernels/table.cuh"
#include "sumac/codegen/kernels/warp_sums.cuh"
#include "sumac/codegen/kernels/window.cuh"
