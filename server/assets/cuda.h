/* The device side of CUDA, for runtime.h. */
#define __CUDACC__ 1
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
#define __managed__ __attribute__((device))
#define __grid_constant__ __attribute__((grid_constant))
#define __maxnreg__(most) __attribute__((annotate("maxnreg", int(most))))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

/* Declared first, so that the C++ library's `constexpr` overloads stay on the host. */
#include <__clang_cuda_math_forward_declares.h>
#if __has_include(<cmath>)
#include <cmath>
#include <cstdlib>
#endif
#include <limits.h>

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t);
__device__ void free(void *);
__device__ void __assertfail(const char *, const char *, unsigned, const char *, size_t);
__device__ inline void __assert_fail(const char *what, const char *file, unsigned line, const char *function) {
    __assertfail(what, file, line, function, 1);
}
}

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
KL_DEVICE unsigned __isShared(const void *at) { return __nvvm_isspacep_shared(at); }
KL_DEVICE size_t __cvta_generic_to_shared(const void *at) {
    return (size_t)(const __attribute__((address_space(3))) void *)at;
}

#include <__clang_cuda_builtin_vars.h>
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
#include <__clang_cuda_math.h>
#include <__clang_cuda_intrinsics.h>
#if __has_include(<cmath>)
#include <__clang_cuda_cmath.h>
#else
/* Without these a `float` argument would take the `double` function, and its registers. */
#define KL_UNARY(name) KL_DEVICE float name(float x) { return name##f(x); }
#define KL_BINARY(name) KL_DEVICE float name(float x, float y) { return name##f(x, y); }
KL_UNARY(acos) KL_UNARY(asin) KL_UNARY(atan) KL_UNARY(cbrt) KL_UNARY(ceil) KL_UNARY(cos) KL_UNARY(cosh)
KL_UNARY(erf) KL_UNARY(exp) KL_UNARY(exp2) KL_UNARY(expm1) KL_UNARY(fabs) KL_UNARY(floor) KL_UNARY(log)
KL_UNARY(log10) KL_UNARY(log1p) KL_UNARY(log2) KL_UNARY(rint) KL_UNARY(round) KL_UNARY(sin)
KL_UNARY(sinh) KL_UNARY(sqrt) KL_UNARY(tan) KL_UNARY(tanh) KL_UNARY(trunc)
KL_BINARY(atan2) KL_BINARY(copysign) KL_BINARY(fmax) KL_BINARY(fmin) KL_BINARY(fmod) KL_BINARY(hypot)
KL_BINARY(pow)
KL_DEVICE float fma(float x, float y, float z) { return fmaf(x, y, z); }
KL_DEVICE float abs(float x) { return fabsf(x); }
#endif
KL_DEVICE float rsqrt(float x) { return rsqrtf(x); }

#define KL_INDEX(type)                                                                             \
    __device__ inline type::operator dim3() const { return dim3(x, y, z); }                        \
    __device__ inline type::operator uint3() const { return {x, y, z}; }
KL_INDEX(__cuda_builtin_threadIdx_t)
KL_INDEX(__cuda_builtin_blockIdx_t)
KL_INDEX(__cuda_builtin_blockDim_t)
KL_INDEX(__cuda_builtin_gridDim_t)

#define KL_ORDER(R, A, B)                                                                          \
    KL_BOTH R min(A a, B b) { return (R)a < (R)b ? a : b; }                                        \
    KL_BOTH R max(A a, B b) { return (R)a > (R)b ? a : b; }
#define KL_ORDERS(T)                                                                               \
    KL_ORDER(unsigned T, unsigned T, unsigned T)                                                   \
    KL_ORDER(unsigned T, T, unsigned T) KL_ORDER(unsigned T, unsigned T, T)
KL_ORDERS(int) KL_ORDERS(long) KL_ORDERS(long long)
KL_ORDER(long, long, long) KL_ORDER(long long, long long, long long)
#define KL_REAL_ORDER(R, A, B, suffix)                                                             \
    KL_BOTH R min(A a, B b) { return __builtin_fmin##suffix(a, b); }                               \
    KL_BOTH R max(A a, B b) { return __builtin_fmax##suffix(a, b); }
KL_REAL_ORDER(float, float, float, f) KL_REAL_ORDER(double, double, double, )
KL_REAL_ORDER(double, float, double, ) KL_REAL_ORDER(double, double, float, )
__host__ int min(int, int);
__host__ int max(int, int);

#define KL_ATOMIC(name, T, prefix) KL_DEVICE T atomic##name(T *at, T value) { return prefix##Atomic##name(at, value); }
#define KL_ATOMICS(T, prefix)                                                                      \
    KL_ATOMIC(Add, T, prefix) KL_ATOMIC(Exch, T, prefix) KL_ATOMIC(Min, T, prefix)                 \
    KL_ATOMIC(Max, T, prefix) KL_ATOMIC(And, T, prefix) KL_ATOMIC(Or, T, prefix)                   \
    KL_ATOMIC(Xor, T, prefix)                                                                      \
    KL_DEVICE T atomicSub(T *at, T value) { return atomicAdd(at, -value); }                        \
    KL_DEVICE T atomicCAS(T *at, T old, T value) { return prefix##AtomicCAS(at, old, value); }
KL_ATOMICS(int, __i) KL_ATOMICS(unsigned, __u) KL_ATOMICS(unsigned long long, __ull)
KL_ATOMIC(Add, float, __f) KL_ATOMIC(Exch, float, __f) KL_ATOMIC(Add, double, __d)
KL_ATOMIC(Min, long long, __ill) KL_ATOMIC(Max, long long, __ill)
KL_ATOMIC(Inc, unsigned, __u) KL_ATOMIC(Dec, unsigned, __u)
