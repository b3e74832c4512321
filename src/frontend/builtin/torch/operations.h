// The names of ATen's operations, by what they return. Their parameters are not modelled: no rule reads them.
#pragma once

// Both `x.name(...)` and `at::name(x, ...)` give a tensor.
#define __KERNFIT_OPERATIONS                                                                                   \
  abs, acos, add, addbmm, addcdiv, addcmul, addmm, addmv, all, amax, amin, angle, any, argmax, argmin,         \
  argsort, as_strided, asin, atan, atan2, baddbmm, bincount, bitwise_and, bitwise_left_shift, bitwise_not,     \
  bitwise_or, bitwise_right_shift, bitwise_xor, bmm, broadcast_to, ceil, cholesky, clamp, clamp_max,           \
  clamp_min, clip, clone, conj, cos, cosh, count_nonzero, cross, cumprod, cumsum, det, detach, diag,           \
  diag_embed, diagonal, diff, div, dot, eq, erf, exp, exp2, expm1, flatten, flip, floor, floor_divide, fmod,   \
  gather, ge, gt, histc, index, index_add, index_copy, index_fill, index_put, index_select, inverse,           \
  isfinite, isinf, isnan, le, lerp, log, log10, log1p, log2, log_softmax, logical_and, logical_not,            \
  logical_or, logsumexp, lt, masked_fill, masked_scatter, masked_select, matmul, maximum, mean, minimum, mm,   \
  movedim, mul, multinomial, mv, nan_to_num, narrow, ne, neg, nonzero, norm, outer, permute, pow, prod,        \
  ravel, reciprocal, relu, remainder, repeat_interleave, reshape, roll, round, rsqrt, scatter, scatter_add,    \
  scatter_reduce, select, sigmoid, sign, sin, sinh, slice, softmax, sqrt, square, squeeze, sub, sum,           \
  swapaxes, t, take, tan, tanh, tile, transpose, tril, triu, true_divide, trunc, unflatten, unsqueeze, var,    \
  view_as_complex, view_as_real, where

#define __KERNFIT_METHODS                                                                                      \
  cpu, cuda, expand, expand_as, mT, new_empty, new_empty_strided, new_full, new_ones, new_zeros, pin_memory,   \
  repeat, reshape_as, tensor_data, to, to_dense, toType, type_as, unfold, view, view_as

// Methods that change a tensor and give it back.
#define __KERNFIT_IN_PLACE_METHODS                                                                             \
  abs_, add_, addcdiv_, addcmul_, addmm_, as_strided_, baddbmm_, bernoulli_, clamp_, clamp_max_, clamp_min_,   \
  copy_, cumsum_, detach_, div_, exp_, fill_, floor_, index_add_, index_copy_, index_fill_, index_put_, lerp_, \
  log_, masked_fill_, masked_scatter_, mul_, neg_, normal_, pow_, random_, reciprocal_, relu_,                 \
  requires_grad_, resize_, resize_as_, round_, scatter_, scatter_add_, set_, set_requires_grad, sigmoid_,      \
  sqrt_, squeeze_, sub_, t_, tanh_, transpose_, true_divide_, floor_divide_, uniform_, unsqueeze_, zero_

// Functions alone, whose first argument is a tensor.
#define __KERNFIT_FUNCTIONS                                                                                    \
  add_out, addmm_out, avg_pool2d, baddbmm_out, batch_norm, bmm_out, bucketize, cdist, constant_pad_nd, conv1d, \
  conv2d, conv3d, conv_transpose2d, cumsum_out, dropout, embedding, empty_like, full_like, gelu, grid_sampler, \
  group_norm, imag, index_select_out, layer_norm, leaky_relu, linear, matmul_out, max_pool2d, mm_out,          \
  mul_out, one_hot, ones_like, pad, rand_like, randn_like, real, searchsorted, silu, softplus, sum_out,        \
  zeros_like

// Functions whose first argument is a shape, a number, a pointer or a list.
#define __KERNFIT_FACTORIES                                                                                    \
  arange, cat, concat, einsum, empty, empty_strided, eye, from_blob, full, hstack, linspace, ones, rand,       \
  randint, randn, randperm, scalar_tensor, stack, tensor, vstack, zeros

// These give values and their indices. `max` and `min` do so only with a dimension.
#define __KERNFIT_PAIR_OPERATIONS aminmax, cummax, cummin, kthvalue, mode, sort, topk
#define __KERNFIT_LIST_OPERATIONS chunk, split, split_with_sizes, tensor_split, unbind
