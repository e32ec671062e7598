/* Steps with one case in each lane. A case that fails gets NaN, and the FMU then says why. */
#include "layouts.h"

enum { FIRST_STATE = 1 + INPUTS, FIRST_RATE = FIRST_STATE + STATES, FIRST_WATCHED = FIRST_RATE + STATES, VALUES = FIRST_WATCHED + WATCHED };

typedef struct {
    Lanes values[VALUES], peaks[STATES], control[CONTROLS], psi[MATRIX_ELEMENTS + 1];
    Lanes spare_substeps; /* NaN once a case has failed */
    double psi_step;
    /* For sending stragglers away: the sub-steps of the block, and those that each case took with few others. */
    int evicts;
    double substeps;
    Lanes straggled;
} Cases;

#define UNROLLED _Pragma("unroll")
#define IS_WITHIN(value, limits, i) ((limits[2 * i] <= value) & (value <= limits[2 * i + 1]))

#if IS_LINEAR
HOT void advance(Workspace *w, Cases *cases, double step, const Lanes *slopes, int is_ramp, int is_stale) {
    Lanes states[STATES], *values = cases->values;
    (void)is_stale;
    if (UNLIKELY(fabs(step - cases->psi_step) > SAME_STEP * step)) {
        Lanes matrices[MATRIX_ELEMENTS];
        psi(w, &(Lanes){SPREAD(cases->psi_step = step)}, matrices);
        memcpy(cases->psi, matrices, sizeof matrices);
    }
    const Lanes stretch = step / cases->psi_step;
    if (is_ramp)
        exact_ramp(w, values, cases->psi, &stretch, slopes, states);
    else
        exact_step(w, values, cases->psi, &stretch, states);
    UNROLLED for (int i = 0; i < STATES; i++) values[FIRST_STATE + i] = states[i];
    UNROLLED for (int i = 0; i < INPUTS; i++) values[1 + i] += step * slopes[i];
    values[0] += step;
    evaluate(w, values, values + FIRST_RATE);
}
#else
/* A few cases that need more sub-steps than the rest, as diverging ones do, are cheaper in the FMU. Each is given up
   once the block has waited for it as long as the FMU would take to start and catch up with it. */
enum { FEW = LANES / 4, SUBSTEPS_PER_START = 200 };

APART void charge_stragglers(Cases *cases) {
    const __auto_type is_behind = cases->control[REMAINING] > 0.0;
    int count = 0;
    for (int lane = 0; lane < LANES; lane++) count += is_behind[lane] != 0;
    if (count > FEW) return;
    cases->straggled = is_behind ? cases->straggled + 1.0 : cases->straggled;
    const __auto_type is_evicted = cases->straggled > SUBSTEPS_PER_START + cases->substeps / (2 * LANES);
    cases->spare_substeps = is_evicted ? (double)NAN : cases->spare_substeps;
    cases->control[REMAINING] = is_evicted ? 0.0 : cases->control[REMAINING];
}

typedef Cases Stepper;
enum { STEPPED_VALUES = VALUES };

HOT int after_substep(Cases *cases, Condition was_running, Condition is_taken, Condition is_hopeless) {
    Lanes *control = cases->control;
    Lanes spare = is_hopeless | (cases->spare_substeps < 2.0) ? (double)NAN : cases->spare_substeps - 1.0;
    /* Past a limit a case needs ever shorter sub-steps, and the others would wait for it. */
    UNROLLED for (int i = 0; i < WATCHED; i++)
        spare = is_taken & ~IS_WITHIN(cases->values[FIRST_WATCHED + i], watched_limits, i) ? (double)NAN : spare;
    cases->spare_substeps = was_running ? spare : cases->spare_substeps;
    control[REMAINING] = cases->spare_substeps > 0.0 ? control[REMAINING] : 0.0;
    cases->substeps++;
    if (cases->evicts && IN_ANY_LANE(control[REMAINING] > 0.0)) charge_stragglers(cases);
    return 0;
}

#include "substeps.h"

HOT void advance(Workspace *w, Cases *cases, double step, const Lanes *slopes, int is_ramp, int is_stale) {
    if (is_stale) derivatives(w, cases->values, cases->values + FIRST_RATE);
    const Lanes steps = cases->spare_substeps > 0.0 ? step : 0.0;
    take_substeps(cases, w, cases->values, cases->peaks, cases->control, steps, slopes, is_ramp);
}
#endif
