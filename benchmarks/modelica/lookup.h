/* Multilinear lookups for MappedSuspension.mo, extended linearly beyond the last breakpoint. */
#ifndef LOOKUP_H
#define LOOKUP_H
#include "tables.h" /* the six f_susp_* arrays, written by ../openmodelica.py */

typedef struct {
    int cell, outside;
    double weight;
} Place;

static inline Place locate(const double *points, int count, double x) {
    int low = 0, high = count - 1;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (x < points[middle]) high = middle;
        else low = middle;
    }
    return (Place){low, x < points[0] || x > points[count - 1], (x - points[low]) / (points[high] - points[low])};
}

#define LOCATE(points, x) locate(points, sizeof points / sizeof *points, x)

static inline double blend(Place at, double near, double far) { return near + at.weight * (far - near); }

static inline double load_channel(Place d, Place v, Place s, int axle, int channel) {
#define EDGE(i, j) \
    blend(s, f_susp_fmz[d.cell + i][v.cell + j][s.cell][axle - 1][channel], f_susp_fmz[d.cell + i][v.cell + j][s.cell + 1][axle - 1][channel])
    return blend(d, blend(v, EDGE(0, 0), EDGE(0, 1)), blend(v, EDGE(1, 0), EDGE(1, 1)));
#undef EDGE
}

static inline double geometry_channel(Place d, Place s, int axle, int channel) {
#define EDGE(i) blend(s, f_susp_geom[d.cell + i][s.cell][axle - 1][channel], f_susp_geom[d.cell + i][s.cell + 1][axle - 1][channel])
    return blend(d, EDGE(0), EDGE(1));
#undef EDGE
}

static void look_up_load(double travel, double rate, double steer, int axle, double *force, double *energy,
                         double *power, double *outside) {
    const Place d = LOCATE(f_susp_dz_bp, travel), v = LOCATE(f_susp_dzdot_bp, rate), s = LOCATE(f_susp_strgdelta_bp, steer);
    *force = load_channel(d, v, s, axle, 0);
    *energy = load_channel(d, v, s, axle, 2);
    *power = load_channel(d, v, s, axle, 3);
    *outside = d.outside || v.outside || s.outside;
}

static void look_up_geometry(double travel, double steer, int axle, double *camber, double *caster, double *toe,
                             double *outside) {
    const Place d = LOCATE(f_susp_dz_bp, travel), s = LOCATE(f_susp_strgdelta_bp, steer);
    *camber = geometry_channel(d, s, axle, 0);
    *caster = geometry_channel(d, s, axle, 1);
    *toe = geometry_channel(d, s, axle, 2);
    *outside = d.outside || s.outside;
}
#endif
