/* Whole runs with the same inputs, of which sums are kept and, if asked for, the samples. */
#include "case_solver.h"

/* The sums count from the first sample, or a small ripple on a large mean would be lost. case_library.py reads this. */
typedef struct {
    Lanes first, lowest, highest, total, squares, final;
} Sums;

HOT void record(const Lanes *values, size_t count, size_t case_count, double *sample) {
    double wanted[WANTED + 1][LANES];
    memcpy(wanted, values + FIRST_WATCHED, WANTED * sizeof(Lanes));
    for (size_t lane = 0; lane < case_count; lane++)
        for (int i = 0; i < WANTED; i++) sample[(lane * WANTED + i) * count] = wanted[i][lane];
}

/* Each input has a row of `count` values in `starts` and in `ends`, and so has each wanted signal of the first
   `recorded_cases` in `sample_rows`. The caller's arrays need not be aligned. */
EXPORTED void run_cases(size_t count, const double *times, const double *starts, const double *ends,
                        const double *parameter_rows, double *sum_rows, size_t recorded_cases, double *sample_rows,
                        int evicts) {
    Workspace w;
    Cases cases = {.evicts = evicts};
    Sums sums[WATCHED];
    Lanes parameters[PARAMETERS + 1], states[STATES], *values = cases.values;
    memcpy(parameters, parameter_rows, PARAMETERS * sizeof(Lanes));
    prepare(parameters, w.k);
    values[0] = times[0];
    for (int i = 0; i < INPUTS; i++) values[1 + i] = starts[i * count];
    initial(&w, values, states);
    memcpy(values + FIRST_STATE, states, sizeof states);
    evaluate(&w, values, values + FIRST_RATE);
    if (recorded_cases) record(values, count, recorded_cases, sample_rows);
    cases.control[LONGEST] = MAX_SUBSTEP;
    cases.spare_substeps = 2.0 * count + 1e6; /* A case that crawls must not hold the others up. */
    for (int i = 0; i < WATCHED; i++) {
        const Lanes first = values[FIRST_WATCHED + i];
        sums[i] = (Sums){first, first, first, SPREAD(0.0), SPREAD(0.0), first};
    }

    for (size_t n = 0; n + 1 < count && (IS_LINEAR || IN_ANY_LANE(cases.spare_substeps > 0.0)); n++) {
        const double step = times[n + 1] - times[n];
        Lanes slopes[INPUTS + 1];
        int is_ramp = 0, is_stale = 0; /* The rates stay current unless an input jumps. */
        values[0] = times[n];
        UNROLLED for (int i = 0; i < INPUTS; i++) {
            const double start = starts[i * count + n], end = ends[i * count + n];
            values[1 + i] = start;
            slopes[i] = (end - start) / step;
            is_ramp |= end != start;
            is_stale |= n > 0 && start != ends[i * count + n - 1];
        }
        advance(&w, &cases, step, slopes, is_ramp, is_stale);
        if (UNLIKELY(recorded_cases)) record(values, count, recorded_cases, sample_rows + n + 1);
        UNROLLED for (int i = 0; i < WATCHED; i++) {
            const Lanes value = sums[i].final = values[FIRST_WATCHED + i], change = value - sums[i].first;
            sums[i].lowest = value < sums[i].lowest ? value : sums[i].lowest;
            sums[i].highest = value > sums[i].highest ? value : sums[i].highest;
            sums[i].total += change;
            sums[i].squares += change * change;
        }
    }
    sums[0].squares += 0.0 * cases.spare_substeps;
    memcpy(sum_rows, sums, sizeof sums);
}
