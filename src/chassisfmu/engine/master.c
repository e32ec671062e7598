/* The loop of the co-simulation master. master.py lists the FMI calls, and has these structs too. */
#include "fmi2FunctionTypes.h"

#if defined(_WIN32)
#define EXPORT __declspec(dllexport)
/* No C library is linked, which would bring this. */
int DllMainCRTStartup(void *library, unsigned long reason, void *reserved) { return 1; }
#else
#define EXPORT __attribute__((visibility("default")))
#endif

enum { GET, SET, SET_SLOPES, STEP };
typedef fmi2Status Access(fmi2Component, const fmi2ValueReference[], size_t count, void *values);

/* A slot is an index into the master's values. */
typedef struct {
    size_t slot;
    double weight;
} Term;

typedef struct {
    const Term *terms;
    size_t term_count, given_slot, is_factor, is_extrapolated;
    double last_sum; /* of the terms, at the start of the last step */
} Link;

/* A list of calls ends with one that has no function. */
typedef struct {
    void *function, *instance;
    const fmi2ValueReference *references;
    const size_t *slots;       /* of GET */
    Link *links;               /* of SET and SET_SLOPES */
    const fmi2Integer *orders; /* of SET_SLOPES */
    void *buffer;
    size_t kind, count, is_real;
    size_t period;   /* it is made at every so many steps */
    double own_step; /* of STEP; 0 takes the master's */
} Call;

typedef struct {
    const Call *exchange, *ticks, *steps, *reads;
    double *values, *slopes;
    const double *times;                        /* of the samples */
    const size_t *counts;                       /* how many steps lie before each sample */
    const double *step_sizes;                   /* after each sample */
    const double *starts, *ends;                /* a row for each driven slot, with a column for each sample */
    const size_t *driven_slots, *recorded_slots;
    double *rows;                               /* one for each recorded slot */
    size_t sample_count, driven_count, recorded_count;
    /* The rest starts at 0, and lasts from call to call. */
    size_t is_running, step_count, samples_taken;
    const Call *failed_call;
    size_t non_finite_slot;
    double time, step, last_step;
} Master;

static double sum_of_terms(const Master *master, const Link *link) {
    double sum = 0;
    for (size_t i = 0; i < link->term_count; i++) sum += link->terms[i].weight * master->values[link->terms[i].slot];
    return sum;
}

static fmi2Status get(Master *master, const Call *call) {
    const fmi2Status status = ((Access *)call->function)(call->instance, call->references, call->count, call->buffer);
    if (status > fmi2Warning) return status;
    for (size_t i = 0; i < call->count; i++) {
        const double value = call->is_real ? ((fmi2Real *)call->buffer)[i] : ((fmi2Integer *)call->buffer)[i];
        master->values[call->slots[i]] = value;
        /* Before the run, an output may still wait for its inputs. */
        if (master->is_running && !__builtin_isfinite(value)) {
            master->non_finite_slot = call->slots[i];
            return fmi2Error;
        }
    }
    return fmi2OK;
}

static fmi2Status set(const Master *master, const Call *call) {
    for (size_t i = 0; i < call->count; i++) {
        const Link *link = &call->links[i];
        const double given = master->values[link->given_slot], sum = sum_of_terms(master, link);
        const double value = link->is_factor ? given * sum : given + sum;
        if (call->is_real)
            ((fmi2Real *)call->buffer)[i] = value;
        else
            ((fmi2Integer *)call->buffer)[i] = (fmi2Integer)value;
    }
    return ((Access *)call->function)(call->instance, call->references, call->count, call->buffer);
}

static fmi2Status set_slopes(const Master *master, const Call *call) {
    fmi2Real *slopes = call->buffer;
    for (size_t i = 0; i < call->count; i++) {
        Link *link = &call->links[i];
        const double sum = sum_of_terms(master, link);
        slopes[i] = master->slopes[link->given_slot] * (link->is_factor ? sum : 1);
        if (link->is_extrapolated && master->step_count > 0) slopes[i] += (sum - link->last_sum) / master->last_step;
        link->last_sum = sum;
    }
    fmi2SetRealInputDerivativesTYPE *function = (fmi2SetRealInputDerivativesTYPE *)call->function;
    return function(call->instance, call->references, call->count, call->orders, slopes);
}

static fmi2Status do_step(const Master *master, const Call *call) {
    const double step = call->own_step > 0 ? call->own_step : master->step;
    return ((fmi2DoStepTYPE *)call->function)(call->instance, master->time, step, fmi2True);
}

/* Makes the calls that are due. Returns whether none of them failed; Discard is a failure too. */
EXPORT int make_calls(Master *master, const Call *calls) {
    for (const Call *call = calls; call->function; call++) {
        if (call->period > 1 && master->step_count % call->period) continue;
        const fmi2Status status = call->kind == GET    ? get(master, call)
                                  : call->kind == SET  ? set(master, call)
                                  : call->kind == STEP ? do_step(master, call)
                                                       : set_slopes(master, call);
        if (status > fmi2Warning) {
            master->failed_call = call;
            return 0;
        }
    }
    return 1;
}

static void record(Master *master) {
    double *sample = master->rows + master->samples_taken++;
    for (size_t i = 0; i < master->recorded_count; i++)
        sample[i * master->sample_count] = master->values[master->recorded_slots[i]];
}

/* Starts the driven values' ramps after a sample. Returns whether one of them jumps there. */
static int start_ramps(Master *master, size_t sample) {
    int has_jumped = 0;
    for (size_t i = 0; i < master->driven_count; i++) {
        const size_t slot = master->driven_slots[i], at = i * master->sample_count + sample;
        has_jumped |= master->values[slot] != master->starts[at];
        master->values[slot] = master->starts[at];
        master->slopes[slot] = (master->ends[at] - master->starts[at]) / (master->times[sample + 1] - master->times[sample]);
    }
    return has_jumped;
}

static int take_step(Master *master) {
    const size_t sample = master->samples_taken - 1;
    const int is_first = master->step_count == master->counts[sample];
    if (is_first && start_ramps(master, sample) && !make_calls(master, master->exchange)) return 0;
    master->step = master->step_sizes[sample];
    if (!make_calls(master, master->steps)) return 0;
    master->last_step = master->step;
    master->step_count++;
    const double remaining = (double)(master->counts[sample + 1] - master->step_count) * master->step;
    master->time = master->times[sample + 1] - remaining;
    for (size_t i = 0; i < master->driven_count; i++) {
        const size_t slot = master->driven_slots[i];
        master->values[slot] = master->ends[i * master->sample_count + sample] - master->slopes[slot] * remaining;
    }
    return 1;
}

/* Goes on for at most so many steps. Call it until all samples are taken, or until it returns 0 for a failure. */
EXPORT int continue_run(Master *master, size_t most_steps) {
    master->is_running = 1;
    for (size_t i = 0; i < most_steps && master->samples_taken < master->sample_count; i++) {
        if (master->samples_taken > 0 && !take_step(master)) return 0;
        if (!make_calls(master, master->exchange) || !make_calls(master, master->ticks)) return 0;
        if (master->step_count < master->counts[master->samples_taken]) continue;
        if (!make_calls(master, master->reads)) return 0;
        record(master);
    }
    return 1;
}
