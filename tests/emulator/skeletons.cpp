// Lets the host compiler's warnings and the linters see the kernel skeletons, which the product holds only as text.
#include "emulator/shim.hpp"

#define SUMAC_COORDINATE i32
#define SUMAC_WORDS 1

#include "sumac/backend/gpu/kernels/distance.cuh"
#include "sumac/backend/gpu/kernels/flood.cuh"
#include "sumac/backend/gpu/kernels/gauss.cuh"
#include "sumac/backend/gpu/kernels/histogram.cuh"
#include "sumac/backend/gpu/kernels/label.cuh"
#include "sumac/backend/gpu/kernels/lines.cuh"
#include "sumac/backend/gpu/kernels/lookback.cuh"
#include "sumac/backend/gpu/kernels/map.cuh"
#include "sumac/backend/gpu/kernels/measure.cuh"
#include "sumac/backend/gpu/kernels/order.cuh"
#include "sumac/backend/gpu/kernels/pick.cuh"
#include "sumac/backend/gpu/kernels/rank.cuh"
#include "sumac/backend/gpu/kernels/select.cuh"
#include "sumac/backend/gpu/kernels/slice_groups.cuh"
#include "sumac/backend/gpu/kernels/table.cuh"
#include "sumac/backend/gpu/kernels/warp_sums.cuh"
#include "sumac/backend/gpu/kernels/window.cuh"
#include "sumac/backend/gpu/kernels/window_tiles.cuh"
