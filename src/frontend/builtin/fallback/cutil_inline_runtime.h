// See cutil.h.
#include <cutil_inline.h>
