/* Finding Model Exchange's events, from the kernels of tracing/solve/events.py. */

/* An indicator must be this far past zero, so that rounding noise on a threshold makes no events. */
#define HYSTERESIS 1e-9
/* With no switch within this many sub-steps, an event that changes nothing takes the search up again. */
#define LOOKS_AHEAD 1e6

#if !IS_EXPORTED /* Linearising needs no events. */
#define time_switches(workspace, point, switches)
#define indicators(workspace, point, margins)
#endif

static int switches_differ(Instance *instance, double point[], double time, const double before[]) {
    double now[TIME_SWITCHES + 1];
    int differ = 0;
    point[0] = time;
    time_switches(&instance->workspace, point, now);
    for (int i = 0; i < TIME_SWITCHES; i++) differ |= now[i] < before[i] || now[i] > before[i];
    return differ;
}

/* Returns the first time after `early` with other switches. It looks as closely as Co-Simulation's sub-steps do. */
static double find_switch(Instance *instance, double early, double last) {
    double point[FIRST_RESULT], before[TIME_SWITCHES + 1], late;
    memcpy(point, instance->state.values, sizeof point);
    point[0] = early;
    time_switches(&instance->workspace, point, before);
    for (long look = 0; !switches_differ(instance, point, late = early + MAX_SUBSTEP, before); look++, early = late) {
        if (late > last) return INFINITY;
        if (look == LOOKS_AHEAD) return late;
    }
    for (double middle; middle = early + (late - early) / 2, early < middle && middle < late;) {
        if (switches_differ(instance, point, middle, before))
            late = middle;
        else
            early = middle;
    }
    return late;
}

/* In an event: passes a switch that is due, and finds the next, which a tick may have moved. */
static void schedule_switch(Instance *instance) {
    State *state = &instance->state;
    const int is_at_switch = is_due(state->next_switch, state->values[0]);
    if (!(TIME_SWITCHES && (is_at_switch || state->is_at_tick))) return;
    /* Switches that only rounding sets apart are one event. */
    const double now = is_at_switch ? fmax(state->values[0], state->next_switch) : state->values[0];
    state->values[0] = state->after_switch = now + (1e-13 + 4e-15 * fabs(now));
    state->next_switch = find_switch(instance, state->after_switch, fmin(state->stop_time, state->next_tick));
    instance->is_stale = 1;
}

/* At a switch's own time the equations are the old ones until its event, and then the new ones. */
HOT double beside_switches(const State *state, double time) {
    if (!TIME_SWITCHES) return time;
    if (time < state->after_switch && is_due(state->after_switch, time)) return state->after_switch;
    if (time >= state->next_switch && is_due(time, state->next_switch)) return nextafter(state->next_switch, -INFINITY);
    return time;
}

static void get_indicators(Instance *instance, double values[]) {
    if (instance->state.is_unprepared || instance->state.is_at_tick) refresh(instance);
    indicators(&instance->workspace, instance->state.values, values);
    for (int i = 0; i < INDICATORS; i++) {
        const double side = instance->state.was_positive[i] ? 1 : -1;
        /* A comparison in a branch that is not taken may have no value. */
        values[i] = isfinite(values[i]) ? values[i] + side * HYSTERESIS : side;
    }
}

static void note_sides(Instance *instance) {
    double values[INDICATORS + 1] = {0};
    if (INDICATORS) indicators(&instance->workspace, instance->state.values, values);
    for (int i = 0; i < INDICATORS; i++) instance->state.was_positive[i] = values[i] > 0;
}

/* Returns whether a discrete output differs from the last time that this was asked. */
static int note_discrete_outputs(Instance *instance) {
    State *state = &instance->state;
    int changed = 0;
    for (int i = 0; i < DISCRETE_OUTPUTS; i++) {
        refresh(instance);
        changed |= state->discrete_outputs[i] != state->values[discrete_references[i]];
        state->discrete_outputs[i] = state->values[discrete_references[i]];
    }
    return changed;
}
