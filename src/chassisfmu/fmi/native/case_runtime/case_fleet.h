/* fleet.h with a car in each lane. A car keeps its FMU instance, which starts and saves it, and takes each step that
   would warn or fail. In between the instance is out of date. engine/lockstep.py calls this. */
#include "case_solver.h"

typedef struct {
    STEPPED_MEMBERS(FMU_VALUES, FMU_INPUTS);
} Car;

/* Of a Fleet here, the inputs are the library's, and the outputs the first of its watched values. */
typedef int FmuFunction(const Fleet *);

typedef struct {
    Cases cases;
    Workspace workspace;
    Lanes parameters[PARAMETERS + 1];
} Block;

/* In one step. A car that needs more goes on alone, and holds no other up. */
#define MOST_SUBSTEPS 1e4
#define IN_LANE(lanes, lane) ((double *)&(lanes))[lane]

static void copy_to_car(Car *car, const Cases *cases, int lane) {
    for (int i = 0; i < FIRST_WATCHED; i++) car->values[value_references[i]] = IN_LANE(cases->values[i], lane);
    for (int i = 0; i < STATES; i++) car->peaks[i] = IN_LANE(cases->peaks[i], lane);
    for (int i = 0; i < CONTROLS; i++) car->control[i] = IN_LANE(cases->control[i], lane);
}

static void copy_to_lane(const Car *car, Cases *cases, int lane) {
    for (int i = 0; i < FIRST_WATCHED; i++) IN_LANE(cases->values[i], lane) = car->values[value_references[i]];
    for (int i = 0; i < STATES; i++) IN_LANE(cases->peaks[i], lane) = car->peaks[i];
    for (int i = 0; i < CONTROLS; i++) IN_LANE(cases->control[i], lane) = car->control[i];
}

HOT void copy_outputs(const Fleet *fleet, size_t n, const Cases *cases) {
    double *outputs = fleet->output_values + n * fleet->output_count;
    for (size_t i = 0; i < fleet->output_count; i++) outputs[i] = IN_LANE(cases->values[FIRST_WATCHED + i], n % LANES);
}

static int call_for_car(FmuFunction *function, const Fleet *fleet, size_t n) {
    Fleet one = *fleet;
    one.car_count = 1;
    one.cars += n;
    one.input_values += n * fleet->input_count;
    one.output_values += n * fleet->output_count;
    one.has_failed += n;
    return function(&one);
}

/* Steps the cars from `first` on. Returns the FMU's status. */
HOT int step_block(const Fleet *fleet, FmuFunction *step_fmu, Block *block, size_t first) {
    const int count = fleet->car_count - first < LANES ? fleet->car_count - first : LANES;
    const Lanes no_slopes[INPUTS + 1] = {0};
    Cases *cases = &block->cases, before;
    Lanes *values = cases->values, spare = 0.0;
    int status = 0;
    memcpy(&before, cases, offsetof(Cases, psi));

    for (int lane = 0; lane < count; lane++) {
        const double *inputs = fleet->input_values + (first + lane) * INPUTS;
        for (int i = 0; i < INPUTS; i++) IN_LANE(values[1 + i], lane) = inputs[i];
        IN_LANE(spare, lane) = fleet->has_failed[first + lane] ? 0.0 : MOST_SUBSTEPS;
    }
    UNROLLED for (int i = 0; i < INPUTS; i++) spare = IS_WITHIN(values[1 + i], input_limits, i) ? spare : 0.0;
    cases->spare_substeps = spare;
    advance(&block->workspace, cases, fleet->step, no_slopes, 0, 1);
    values[0] = (ON_LANES(floor)(before.values[0] / fleet->step + 0.5) + 1.0) * fleet->step;
    spare = cases->spare_substeps;
    UNROLLED for (int i = 0; i < WATCHED; i++) spare = IS_WITHIN(values[FIRST_WATCHED + i], watched_limits, i) ? spare : 0.0;

    for (int lane = 0; lane < count; lane++) {
        const size_t n = first + lane;
        if (IN_LANE(spare, lane) > 0.0) {
            copy_outputs(fleet, n, cases);
            continue;
        }
        if (!fleet->has_failed[n]) copy_to_car(fleet->cars[n], &before, lane);
        status |= call_for_car(step_fmu, fleet, n);
        copy_to_lane(fleet->cars[n], cases, lane);
    }
    return status;
}

EXPORTED size_t block_size(void) { return sizeof(Block); }

EXPORTED int step_cars(const Fleet *fleet, Block *blocks, FmuFunction *step_fmu) {
    int status = 0;
    for (size_t n = 0; n < fleet->car_count; n += LANES) status |= step_block(fleet, step_fmu, blocks + n / LANES, n);
    return status;
}

/* Brings the chosen cars' instances up to date. That of a failed car is so already. */
EXPORTED void update_instances(const Fleet *fleet, const Block *blocks, size_t count, const size_t *chosen) {
    for (const size_t *n = chosen; n < chosen + count; n++)
        if (!fleet->has_failed[*n]) copy_to_car(fleet->cars[*n], &blocks[*n / LANES].cases, *n % LANES);
}

/* Takes the chosen cars from their instances. The outputs are the lanes' own, so a restored car has them bit for bit. */
EXPORTED void read_instances(const Fleet *fleet, Block *blocks, size_t count, const size_t *chosen, FmuFunction *read_fmu) {
    for (const size_t *n = chosen; n < chosen + count; n++) {
        Block *block = blocks + *n / LANES;
        const Car *car = fleet->cars[*n];
        const int lane = *n % LANES;
        if (call_for_car(read_fmu, fleet, *n)) continue;
        copy_to_lane(car, &block->cases, lane);
        for (int i = 0; i < PARAMETERS; i++) IN_LANE(block->parameters[i], lane) = car->values[parameter_references[i]];
        prepare(block->parameters, block->workspace.k);
        block->cases.psi_step = 0;
        evaluate(&block->workspace, block->cases.values, block->cases.values + FIRST_RATE);
        copy_outputs(fleet, *n, &block->cases);
    }
}
