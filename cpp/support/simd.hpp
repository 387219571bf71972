// Packs: vectors of the widest register that this build has, with ordinary arithmetic operators.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <new>
#include <type_traits>
#include <vector>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "support/index.hpp"

namespace wavelens {

#if defined(__AVX512F__)
inline constexpr Index kPackBytes = 64;
#elif defined(__AVX2__)
inline constexpr Index kPackBytes = 32;
#else
inline constexpr Index kPackBytes = 16;
#endif

inline constexpr Index kLanes = kPackBytes / sizeof(double);
inline constexpr Index kFloatLanes = kPackBytes / sizeof(float);

using Pack = double __attribute__((vector_size(kPackBytes)));
using FloatPack = float __attribute__((vector_size(kPackBytes)));
using Mask = decltype(Pack{} < Pack{});
template <class Real>
using PackOf = std::conditional_t<sizeof(Real) == sizeof(float), FloatPack, Pack>;

template <class Vector = Pack, class Scalar>
inline Vector load(const Scalar* from) {
  Vector value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Vector, class Scalar>
inline void store(Scalar* to, Vector value) {
  std::memcpy(to, &value, sizeof value);
}

// For a value with several uses. Compilers otherwise fold a fresh load into each of them.
template <class Vector, class Scalar>
inline Vector load_once(const Scalar* from) {
  Vector value = load<Vector>(from);
#ifdef __AVX2__
  asm("" : "+v"(value));
#endif
  return value;
}

// The first `count` lanes only, for the end of an array; the other lanes load as zero.
inline Pack load_first(const double* from, Index count) {
  if (count >= kLanes) return load(from);
  Pack value{};
  for (Index i = 0; i < count; ++i) value[i] = from[i];
  return value;
}

template <class Scalar, class Vector>
inline void store_first(Scalar* to, Vector value, Index count) {
  if (count >= kLanes) {
    for (Index i = 0; i < kLanes; ++i) to[i] = static_cast<Scalar>(value[i]);
  } else {
    for (Index i = 0; i < count; ++i) to[i] = static_cast<Scalar>(value[i]);
  }
}

using HalfFloatPack = float __attribute__((vector_size(kPackBytes / 2)));

inline Pack load_widened(const float* from) {
  return __builtin_convertvector(load<HalfFloatPack>(from), Pack);
}

inline void store_narrowed(float* to, Pack value) {
  store(to, __builtin_convertvector(value, HalfFloatPack));
}

inline Pack broadcast(double value) { return value - Pack{}; }
inline Pack abs(Pack x) { return Pack(Mask(x) & INT64_MAX); }
inline Pack max(Pack a, Pack b) { return a > b ? a : b; }
inline Pack min(Pack a, Pack b) { return a < b ? a : b; }
inline Pack keep_if(Mask condition, Pack x) { return Pack(Mask(x) & condition); }

inline Pack sqrt(Pack x) {
#if defined(__AVX512F__)
  return _mm512_sqrt_pd(x);
#elif defined(__AVX2__)
  return _mm256_sqrt_pd(x);
#else
  return Pack{std::sqrt(x[0]), std::sqrt(x[1])};
#endif
}

inline FloatPack sqrt(FloatPack x) {
#if defined(__AVX512F__)
  return _mm512_sqrt_ps(x);
#elif defined(__AVX2__)
  return _mm256_sqrt_ps(x);
#else
  return FloatPack{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
}

// a·b + c, rounded once where the processor can. Plain operators leave that to the optimiser.
inline Pack fused(Pack a, double b, Pack c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(a, broadcast(b), c);
#elif defined(__AVX2__)
  return _mm256_fmadd_pd(a, broadcast(b), c);
#elif defined(__FMA__) || defined(__aarch64__)
  return Pack{std::fma(a[0], b, c[0]), std::fma(a[1], b, c[1])};
#else
  return a * b + c;
#endif
}

inline bool any(Mask mask) {
#if defined(__AVX512F__)
  return _mm512_movepi64_mask(__m512i(mask)) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_pd(__m256d(mask)) != 0;
#else
  return (mask[0] | mask[1]) != 0;
#endif
}

// The sum of all lanes, by halves.
template <class Vector>
inline auto sum(Vector x) {
  using Scalar = std::remove_cvref_t<decltype(x[0])>;
  if constexpr (sizeof x == 2 * sizeof(Scalar)) {
    return x[0] + x[1];
  } else {
    typedef Scalar Half __attribute__((vector_size(sizeof(Vector) / 2)));
    Half halves[2];
    std::memcpy(halves, &x, sizeof x);
    return sum(halves[0] + halves[1]);
  }
}

template <class T>
struct CacheLineAllocator {
  using value_type = T;
  CacheLineAllocator() = default;
  template <class U>
  CacheLineAllocator(const CacheLineAllocator<U>&) {}
  T* allocate(std::size_t n) {
    return static_cast<T*>(::operator new(n * sizeof(T), std::align_val_t{64}));
  }
  void deallocate(T* memory, std::size_t) { ::operator delete(memory, std::align_val_t{64}); }
  bool operator==(const CacheLineAllocator&) const = default;
};

// Zeroed storage in which no pack straddles two cache lines.
template <class T>
using Buffer = std::vector<T, CacheLineAllocator<T>>;

}  // namespace wavelens
