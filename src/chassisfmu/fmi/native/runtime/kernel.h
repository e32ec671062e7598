/* What generated kernels build on. model.c defines the sizes before it includes this. */
#include "hints.h"

typedef double Number;
typedef int Condition;
#define IN_ANY_CASE(condition) (condition)

#define KERNEL_LOCALS                  \
    const double *k = w->k, *T = w->T; \
    const int *N = w->N;               \
    (void)k, (void)T, (void)N

/* Arrays here have one spare element, because C has no empty array. */
typedef struct {
    double k[PREPARED + 1]; /* all that follows from the parameters alone */
    const double *T;
    const int *N;
    int last_cell[CELLS + 1];
    /* See tracing/optimise/kept_cells.py. At first each cell reaches from 0 to 0, and so holds nothing. */
    ptrdiff_t cell_numbers[VISITS + 1];
    double cell_ends[VISITS + 1][2], kept[KEPT + 1];
} Workspace;

typedef void Kernel(Workspace *, const double *, double *);
#include "linear_algebra.h"

/* Runs a kernel on its own first `carried` results, while the first of them is positive. */
APART void repeat(Kernel *kernel, Workspace *w, double *arguments, double *results, size_t carried) {
    do {
        kernel(w, arguments, results);
        memcpy(arguments, results, carried * sizeof(double));
    } while (results[0] > 0);
}

/* NaN gives 0. */
HOT ptrdiff_t index_up_to(double position, double last) {
    const double positive = position > 0 ? position : 0;
    return (ptrdiff_t)(positive < last ? positive : last);
}

APART int search_cell(const double *points, int cell_count, double x) {
    int cell = 0;
    while (cell_count > 1) {
        const int half = cell_count / 2;
        cell += x < points[cell + half] ? 0 : half;
        cell_count -= half;
    }
    return cell;
}

/* The cell of an axis that holds x, or the nearest. It is mostly the same as last time. */
HOT int find_cell(Workspace *w, int axis, int site, double x) {
    const double *points = w->T + w->N[axis];
    const int cell = w->last_cell[site];
    if (points[cell] <= x && x < points[cell + 1]) return cell;
    return w->last_cell[site] = search_cell(points, w->N[axis + 1] - w->N[axis], x);
}

#define HAS_LEFT_CELL(site, x) UNLIKELY(!(w->cell_ends[site][0] <= x && x < w->cell_ends[site][1]))

HOT void enter_cell(Workspace *w, int axis, int site, double x) {
    const double *points = w->T + w->N[axis];
    const int count = w->N[axis + 1] - w->N[axis];
    int cell = (int)w->cell_numbers[site] + (x < w->cell_ends[site][0] ? -1 : 1); /* mostly a neighbour */
    if (!(0 <= cell && cell < count && points[cell] <= x && x < points[cell + 1])) cell = search_cell(points, count, x);
    w->cell_numbers[site] = cell;
    w->cell_ends[site][0] = cell > 0 ? points[cell] : -INFINITY;
    w->cell_ends[site][1] = cell + 1 < count ? points[cell + 1] : INFINITY;
}
