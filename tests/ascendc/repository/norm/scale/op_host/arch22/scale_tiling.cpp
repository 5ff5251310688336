#include "../scale_tiling.h"
IMPL_OP_OPTILING(Scale).Tiling(Tile<1>).TilingParse<Info>(Parse).PrivateAttr("step", 0.1f);
