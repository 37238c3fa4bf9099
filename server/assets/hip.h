/* The device side of HIP, for runtime.h. */
#define KL_BOUNDS(threads, waves, ...) \
    __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) KL_BOUNDS(__VA_ARGS__, 1, )
/* With no version, clang's wrapper makes `malloc` a trap, and the rest of its caller dead code. */
#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 4
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 60400000
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
    kernel<<<grid, block, shared, stream>>>(__VA_ARGS__)

/* In this mode clang's wrapper needs no C++ library. */
#if !__has_include(<cmath>)
#define __HIPCC_RTC__
#endif
#include <__clang_hip_runtime_wrapper.h>

extern "C" {
__device__ int printf(const char *, ...);
__device__ __attribute__((const)) size_t __ockl_get_local_id(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_group_id(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_local_size(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_num_groups(unsigned);
__device__ int __ockl_wgred_add_i32(int);
__device__ int __ockl_wgred_and_i32(int);
__device__ int __ockl_wgred_or_i32(int);
__device__ __attribute__((const)) int __ockl_mul24_i32(int, int);
__device__ __attribute__((const)) unsigned __ockl_mul24_u32(unsigned, unsigned);
/* Printing the message takes registers, which count for every kernel that asserts. */
__device__ inline __attribute__((noinline)) void
__assert_fail(const char *what, const char *file, unsigned line, const char *function) {
    printf("%s:%u: %s: failed: %s\n", file, line, function, what);
    __builtin_trap();
}
}

#define KL_AXIS(axis, query, number)                                                               \
    __declspec(property(get = get_##axis)) unsigned axis;                                          \
    KL_DEVICE unsigned get_##axis() { return query(number); }
#define KL_INDEX(name, query)                                                                      \
    struct KernelLens_##name {                                                                     \
        KL_AXIS(x, query, 0) KL_AXIS(y, query, 1) KL_AXIS(z, query, 2)                             \
        __device__ operator dim3() const { return dim3(x, y, z); }                                 \
    };                                                                                             \
    extern const __device__ __attribute__((weak)) KernelLens_##name name;
KL_INDEX(threadIdx, __ockl_get_local_id)
KL_INDEX(blockIdx, __ockl_get_group_id)
KL_INDEX(blockDim, __ockl_get_local_size)
KL_INDEX(gridDim, __ockl_get_num_groups)
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;

KL_DEVICE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
KL_DEVICE int __syncthreads_count(int holds) { return __ockl_wgred_add_i32(!!holds); }
KL_DEVICE int __syncthreads_and(int holds) { return __ockl_wgred_and_i32(!!holds); }
KL_DEVICE int __syncthreads_or(int holds) { return __ockl_wgred_or_i32(!!holds); }
KL_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
KL_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
KL_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

KL_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
KL_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
KL_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
KL_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
KL_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
KL_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
KL_DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
KL_DEVICE int __mul24(int a, int b) { return __ockl_mul24_i32(a, b); }
KL_DEVICE unsigned __umul24(unsigned a, unsigned b) { return __ockl_mul24_u32(a, b); }
KL_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
KL_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
KL_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
KL_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
KL_DEVICE int __float2int_rn(float x) { return __builtin_rintf(x); }
KL_DEVICE int __float2int_rd(float x) { return __builtin_floorf(x); }
KL_DEVICE int __float2int_ru(float x) { return __builtin_ceilf(x); }
KL_DEVICE int __float2int_rz(float x) { return x; }
KL_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
KL_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
KL_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
KL_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
KL_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
KL_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
template <typename T> KL_DEVICE T __ldg(const T *at) { return *at; }

KL_DEVICE int __lane_id() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
KL_DEVICE unsigned long long __ballot(int holds) { return __builtin_amdgcn_ballot_w64(holds); }
KL_DEVICE unsigned long long __activemask() { return __ballot(1); }
KL_DEVICE int __any(int holds) { return __ballot(holds) != 0; }
KL_DEVICE int __all(int holds) { return __ballot(!holds) == 0; }
template <typename T> KL_DEVICE T kernel_lens_from_lane(T value, int lane) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    for (int &word : words) word = __builtin_amdgcn_ds_bpermute(lane << 2, word);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}
#define KL_SHUFFLE(name, lane)                                                                     \
    template <typename T> KL_DEVICE T name(T value, int by, int width = warpSize) {                \
        int own = __lane_id(), first = own & ~(width - 1);                                         \
        return kernel_lens_from_lane(value, lane);                                                 \
    }                                                                                              \
    template <typename T>                                                                          \
    KL_DEVICE T name##_sync(unsigned long long, T value, int by, int width = warpSize) {           \
        return name(value, by, width);                                                             \
    }
KL_SHUFFLE(__shfl, first + (by & (width - 1)))
KL_SHUFFLE(__shfl_up, own - by < first ? own : own - by)
KL_SHUFFLE(__shfl_down, (own & (width - 1)) + by >= width ? own : own + by)
KL_SHUFFLE(__shfl_xor, (own ^ by) >= first + width ? own : own ^ by)

#define KL_SCOPED(name, T, operation, scope)                                                       \
    KL_DEVICE T name(T *at, T value) {                                                             \
        return __hip_atomic_##operation(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope);  \
    }
#define KL_ATOMIC(name, T, operation) \
    KL_SCOPED(atomic##name, T, operation, AGENT) KL_SCOPED(atomic##name##_system, T, operation, SYSTEM)
#define KL_ATOMICS(T)                                                                              \
    KL_ATOMIC(Add, T, fetch_add) KL_ATOMIC(Exch, T, exchange)                                      \
    KL_ATOMIC(Min, T, fetch_min) KL_ATOMIC(Max, T, fetch_max)                                      \
    KL_DEVICE T atomicSub(T *at, T value) { return atomicAdd(at, -value); }                        \
    KL_DEVICE T atomicCAS(T *at, T old, T value) {                                                 \
        __hip_atomic_compare_exchange_strong(at, &old, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,  \
                                             __HIP_MEMORY_SCOPE_AGENT);                            \
        return old;                                                                                \
    }
#define KL_INTEGER_ATOMICS(T) \
    KL_ATOMICS(T) KL_ATOMIC(And, T, fetch_and) KL_ATOMIC(Or, T, fetch_or) KL_ATOMIC(Xor, T, fetch_xor)
KL_INTEGER_ATOMICS(int) KL_INTEGER_ATOMICS(unsigned) KL_INTEGER_ATOMICS(unsigned long)
KL_INTEGER_ATOMICS(unsigned long long) KL_ATOMICS(float) KL_ATOMICS(double)
/* The unsafe forms use the hardware's instruction even where a loop would be needed to be sure. */
#if __clang_major__ >= 21
#define KL_UNSAFE [[clang::atomic(no_fine_grained_memory, no_remote_memory, ignore_denormal_mode)]]
#else
#define KL_UNSAFE
#endif
#define KL_REAL_ATOMICS(T)                                                                         \
    KL_SCOPED(safeAtomicAdd, T, fetch_add, AGENT)                                                  \
    KL_DEVICE T unsafeAtomicAdd(T *at, T value) {                                                  \
        KL_UNSAFE { return __hip_atomic_fetch_add(at, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); } \
    }
KL_REAL_ATOMICS(float) KL_REAL_ATOMICS(double)
KL_DEVICE unsigned atomicInc(unsigned *at, unsigned most) {
    return __builtin_amdgcn_atomic_inc32(at, most, __ATOMIC_RELAXED, "agent");
}
KL_DEVICE unsigned atomicDec(unsigned *at, unsigned most) {
    return __builtin_amdgcn_atomic_dec32(at, most, __ATOMIC_RELAXED, "agent");
}
