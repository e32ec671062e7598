/* What the kernels build on where each lane is a case. cases.c defines the sizes first. Only Zig's Clang compiles it. */
#include "hints.h"
#include "lanes.h"

typedef Lanes Number;
typedef __typeof__((Lanes)0.0 > 0.0) Condition;
#define IN_ANY_CASE IN_ANY_LANE

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

typedef struct {
    Lanes k[PREPARED + 1];
} Workspace;

#define KERNEL_LOCALS const Lanes *k = w->k

typedef void Kernel(Workspace *, const Lanes *, Lanes *);
#include "linear_algebra.h"

/* As in kernel.h. A lane that is done keeps its arguments, and so its results. */
APART void repeat(Kernel *kernel, Workspace *w, Lanes *arguments, Lanes *results, size_t carried) {
    do {
        kernel(w, arguments, results);
        for (size_t i = 0; i < carried; i++) arguments[i] = results[0] > 0.0 ? results[i] : arguments[i];
    } while (IN_ANY_LANE(results[0] > 0.0));
}
