// One call of a function of ff.h, and its answer. Valid as OpenCL C, CUDA and C++, after ff.h.
#ifndef KERNFIT_TESTS_FF_CASE_H
#define KERNFIT_TESTS_FF_CASE_H

// clang-format off
typedef enum Op {
  kAdd, kSub, kMul, kDiv, kFma, kMad, kSqrt, kRsqrt, kAddF, kSubF, kMulF, kDivF, kTwoSum, kTwoProduct,
  kAddProduct, kExp, kLog, kPow, kSin, kCos, kAtan2, kNeg, kAbs, kMin, kMax, kLdexp,
  kFloor, kCeil, kTrunc, kRound, kRint, kCompare,
  kFromInt, kFromUint, kFromLong, kFromUlong, kToInt, kToLong, kFromBits, kToBits, kSelfTest
} Op;
// clang-format on

typedef struct Case {
  ffloat a, b, c;
  unsigned long integer;
  Op op;
} Case;

typedef struct Answer {
  ffloat value;
  unsigned long integer;
} Answer;

#endif
