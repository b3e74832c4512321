// PyTorch's portability and checking macros. The headers of this folder declare the part of PyTorch's C++
// interface that extensions use, under its real names and types. They define nothing.
#pragma once

#include <cassert>
#include <cstdint>
#include <stdexcept>

#define __KERNFIT_TORCH_MODEL 1

// These say the installed release where there is one.
#ifndef __KERNFIT_TORCH_MAJOR
#define __KERNFIT_TORCH_MAJOR 2
#define __KERNFIT_TORCH_MINOR 16
#endif
#define TORCH_VERSION_MAJOR __KERNFIT_TORCH_MAJOR
#define TORCH_VERSION_MINOR __KERNFIT_TORCH_MINOR
#define TORCH_VERSION_PATCH 0

#ifdef __CUDACC__
#define C10_HOST __host__
#define C10_DEVICE __device__
#else
#define C10_HOST
#define C10_DEVICE
#endif
#define C10_HOST_DEVICE C10_HOST C10_DEVICE
#define C10_HIP_HOST_DEVICE
#define C10_WARP_SIZE 32
#define C10_MAX_THREADS_PER_BLOCK(threads) ((threads) <= 1024 ? (threads) : 256)
#define C10_MIN_BLOCKS_PER_SM(threads, blocks) (blocks)
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256, 4)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__((C10_MAX_THREADS_PER_BLOCK((threads))))
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__((C10_MAX_THREADS_PER_BLOCK((threads))), (blocks))

#define C10_API
#define C10_CUDA_API
#define C10_EXPORT
#define C10_IMPORT
#define TORCH_API
#define TORCH_CUDA_CPP_API
#define TORCH_CUDA_CU_API
#define C10_ALWAYS_INLINE inline
#define C10_ALWAYS_INLINE_ATTRIBUTE
#define C10_NOINLINE
#define C10_NODISCARD [[nodiscard]]
#define C10_UNUSED __attribute__((unused))
#define C10_RESTRICT __restrict
#define C10_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1))
#define C10_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))
#define C10_MACRO_EXPAND(arguments) arguments
#define C10_CONCATENATE_IMPL(a, b) a##b
#define C10_CONCATENATE(a, b) C10_CONCATENATE_IMPL(a, b)
#define C10_STRINGIZE_IMPL(text) #text
#define C10_STRINGIZE(text) C10_STRINGIZE_IMPL(text)
#define C10_ANONYMOUS_VARIABLE(stem) C10_CONCATENATE(stem, __COUNTER__)
#define C10_DISABLE_COPY_AND_ASSIGN(Class) Class(const Class&) = delete; Class& operator=(const Class&) = delete
#define C10_DIAGNOSTIC_PUSH_AND_IGNORED_IF_DEFINED(warning)
#define C10_DIAGNOSTIC_POP()
#define C10_LOG_API_USAGE_ONCE(...)
#define RECORD_FUNCTION(...)

namespace c10 {
struct Error : std::exception {};
template <class... Parts> std::string str(const Parts&...);
namespace detail {
template <class... Parts> [[noreturn]] void torchCheckFail(const Parts&...);
}
}  // namespace c10

#define TORCH_CHECK(condition, ...) if (!(condition)) { ::c10::detail::torchCheckFail(__VA_ARGS__); }
#define TORCH_CHECK_ARG TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_NOT_IMPLEMENTED TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define TORCH_INTERNAL_ASSERT_DEBUG_ONLY TORCH_CHECK
#define STD_TORCH_CHECK TORCH_CHECK
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define AT_ASSERT(...) do { TORCH_CHECK(__VA_ARGS__) } while (false)
#define AT_ASSERTM AT_ASSERT
#define AT_ERROR(...) do { ::c10::detail::torchCheckFail(__VA_ARGS__); } while (false)
#define C10_THROW_ERROR(kind, message) ::c10::detail::torchCheckFail(message)
#define TORCH_WARN(...) ::c10::str(__VA_ARGS__);
#define TORCH_WARN_ONCE TORCH_WARN
#define CUDA_KERNEL_ASSERT(condition) if (!(condition)) { __builtin_trap(); }
#define CUDA_KERNEL_ASSERT_MSG(condition, message) CUDA_KERNEL_ASSERT(condition)

// Removed in PyTorch 1.5.
#define AT_CHECK TORCH_CHECK
