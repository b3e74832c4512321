// CuPy's complex numbers, which are a copy of Thrust's.
#pragma once

namespace __cupy_complex {

template <class T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;
  T _M_re, _M_im;  // PyCUDA's are public
  __host__ __device__ complex(const T& re = T(), const T& im = T());
  template <class U>
  __host__ __device__ complex(const complex<U>&);
  __host__ __device__ T real() const, imag() const;
  __host__ __device__ void real(T), imag(T);
  __host__ __device__ complex operator-() const;
  __host__ __device__ complex &operator+=(complex), &operator-=(complex), &operator*=(complex), &operator/=(complex);
};

#define __KERNFIT_OF_COMPLEX(Result, name) \
  template <class T>                       \
  __host__ __device__ Result name(const complex<T>&);
#define __KERNFIT_OF_TWO(Result, name)                                                       \
  template <class T>                                                                         \
  __host__ __device__ Result name(const complex<T>&, const complex<T>&);                     \
  template <class T>                                                                         \
  __host__ __device__ Result name(const complex<T>&, const typename complex<T>::value_type&); \
  template <class T>                                                                         \
  __host__ __device__ Result name(const typename complex<T>::value_type&, const complex<T>&);

// clang-format off
__KERNFIT_OF_TWO(complex<T>, operator+) __KERNFIT_OF_TWO(complex<T>, operator-) __KERNFIT_OF_TWO(complex<T>, operator*)
__KERNFIT_OF_TWO(complex<T>, operator/) __KERNFIT_OF_TWO(complex<T>, pow)
__KERNFIT_OF_TWO(bool, operator==) __KERNFIT_OF_TWO(bool, operator!=)
__KERNFIT_OF_COMPLEX(T, abs) __KERNFIT_OF_COMPLEX(T, arg) __KERNFIT_OF_COMPLEX(T, norm) __KERNFIT_OF_COMPLEX(T, real)
__KERNFIT_OF_COMPLEX(T, imag) __KERNFIT_OF_COMPLEX(complex<T>, conj) __KERNFIT_OF_COMPLEX(complex<T>, exp)
__KERNFIT_OF_COMPLEX(complex<T>, log) __KERNFIT_OF_COMPLEX(complex<T>, sqrt) __KERNFIT_OF_COMPLEX(complex<T>, sin)
__KERNFIT_OF_COMPLEX(complex<T>, cos) __KERNFIT_OF_COMPLEX(complex<T>, tanh)
// clang-format on

template <class T>
__host__ __device__ complex<T> polar(const T& radius, const T& angle = T());

}  // namespace __cupy_complex

using __cupy_complex::complex;
namespace thrust {
using namespace __cupy_complex;
}
