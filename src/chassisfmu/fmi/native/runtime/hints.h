/* What the compiler is told about speed. */
#include <math.h>
#include <stddef.h>
#include <string.h>

#if defined(__GNUC__)
#define HOT static inline __attribute__((always_inline))
#define APART static __attribute__((noinline, unused))
#define COLD static __attribute__((noinline, cold))
#define UNLIKELY(condition) __builtin_expect(condition, 0)
#else
#define HOT static inline
#define APART static
#define COLD static
#define UNLIKELY(condition) (condition)
#endif
#if defined(__clang__)
#define UNOPTIMISED __attribute__((optnone))
#else
#define UNOPTIMISED
#endif
#ifdef IN_SEVERAL_FILES
#define LINKED __attribute__((noinline))
#else
#define LINKED APART
#endif
#define RESTRICT __restrict
