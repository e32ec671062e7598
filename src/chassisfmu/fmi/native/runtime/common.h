/* The FMI functions that Model Exchange and Co-Simulation share. */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *functions, fmi2Boolean visible, fmi2Boolean logging) {
    Instance *instance = calloc(1, sizeof(Instance) + (name ? strlen(name) : 0) + 1);
    (void)resources, (void)visible, (void)logging;
    if (!instance) return NULL;
    if (name) strcpy(instance->name, name);
    if (functions) instance->logger = functions->logger, instance->environment = functions->componentEnvironment;
    instance->state.type = (int)type;
    reset(instance);
    if (!guid || strcmp(guid, DATA.guid))
        fail(instance, "the GUID is %.80s, but this binary belongs to %s", guid ? guid : "missing", DATA.guid);
    else if (type != fmi2ModelExchange && type != fmi2CoSimulation)
        fail(instance, "fmuType = %d is neither Model Exchange nor Co-Simulation", (int)type);
    else if (LACKS_INSTRUCTIONS)
        fail(instance, "this library was compiled for a newer processor; run an exported .fmu on machines that differ");
    else if (DATA.tables[0] != 1)
        fail(instance, "the tables in data.c are little-endian, and this machine is not");
    else
        return instance;
    free(instance);
    return NULL;
}

void fmi2FreeInstance(fmi2Component c) { free(c); }

/* There are no debug messages. Errors and warnings are always logged. */
fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean on, size_t count, const fmi2String categories[]) {
    ENTER(ANY_MODE);
    (void)on, (void)count, (void)categories;
    return fmi2OK;
}

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    ENTER(INSTANTIATED);
    (void)has_tolerance, (void)tolerance;
    if (!isfinite(start)) return fail(instance, "startTime = %g is not finite", start);
    instance->state.values[0] = instance->state.start_time = start;
    instance->state.stop_time = has_stop ? stop : INFINITY;
    instance->state.is_unprepared = instance->is_stale = 1;
    return fmi2OK;
}

fmi2Status fmi2EnterInitializationMode(fmi2Component c) {
    /* OpenModelica's homotopy initialises several times, with no reset. That is harmless until time has passed. */
    const State *state = c ? &((Instance *)c)->state : NULL;
    const int may_repeat = state && is_due(state->values[0], state->start_time);
    ENTER(may_repeat ? INSTANTIATED | EVENT | CONTINUOUS : INSTANTIATED);
    instance->state.mode = INITIALISING;
    instance->state.is_unprepared = instance->is_stale = 1;
    return fmi2OK;
}

fmi2Status fmi2ExitInitializationMode(fmi2Component c) {
    ENTER(INITIALISING);
    refresh(instance);
    if (check_states(instance, "has no valid start with these parameters and inputs")) return fmi2Error;
    instance->state.mode = instance->state.type == fmi2CoSimulation ? STEPPING : FIRST_EVENT;
    warn(instance);
    return fmi2OK;
}

fmi2Status fmi2Terminate(fmi2Component c) {
    ENTER(RUNNING);
    instance->state.mode = TERMINATED;
    return fmi2OK;
}

fmi2Status fmi2Reset(fmi2Component c) {
    ENTER(ANY_MODE);
    reset(instance);
    return fmi2OK;
}

/* Values */

static int has_type(fmi2ValueReference reference, Type type) {
    return reference < DATA.variable_count && DATA.variables[reference].type == type;
}

COLD fmi2Status refuse_reference(Instance *instance, fmi2ValueReference reference, Type type) {
    static const char *const names[] = {"Real", "Integer", "String"};
    return fail(instance, "no %s variable has the value reference %u", names[type], reference);
}

COLD fmi2Status get_rare(Instance *instance, fmi2ValueReference reference, Type type, double *value) {
    if (type == REAL && reference - FIRST_TIME < VALUES) {
        *value = first_time(&instance->state, (int)(reference - FIRST_TIME));
        return fmi2OK;
    }
    if (!has_type(reference, type)) return refuse_reference(instance, reference, type);
    *value = reference < VALUES ? instance->state.values[reference] : DATA.variables[reference].start;
    if (isfinite(*value) || instance->state.mode == FAILED) return fmi2OK;
    return refuse_number(instance, reference, *value);
}

HOT fmi2Status get(Instance *instance, fmi2ValueReference reference, Type type, double *value) {
    if (reference < VALUES && types[reference] == type && isfinite(*value = instance->state.values[reference]))
        return fmi2OK;
    return get_rare(instance, reference, type, value);
}

static fmi2Status check_range(Instance *instance, fmi2ValueReference reference, double value) {
    const Variable *variable = &DATA.variables[reference];
    if (variable->min <= value && value <= variable->max) return fmi2OK;
    return fail(instance, "%s = %g is out of range: it must be at %s %g", variable->name, value,
                value < variable->min ? "least" : "most", value < variable->min ? variable->min : variable->max);
}

/* A solver's trial value may lie anywhere; fmi2CompletedIntegratorStep checks the limits. */
static fmi2Status set_state(Instance *instance, fmi2ValueReference reference, double value) {
    if (instance->state.is_unprepared) apply_start(instance);
    if (!isfinite(value)) return refuse_number(instance, reference, value);
    instance->state.values[reference] = value;
    return fmi2OK;
}

COLD fmi2Status set_rare(Instance *instance, fmi2ValueReference reference, Type type, double value) {
    if (!has_type(reference, type)) return refuse_reference(instance, reference, type);
    /* CasADi sets states this way, where FMI has fmi2SetContinuousStates. */
    if (reference >= FIRST_STATE && reference < FIRST_RESULT && instance->state.mode & (EVENT | CONTINUOUS))
        return set_state(instance, reference, value);
    const Variable *variable = &DATA.variables[reference];
    const int is_parameter = !strcmp(variable->role, "parameter");
    const int modes = is_parameter ? STARTING | FIRST_EVENT : !strcmp(variable->role, "input") ? STARTING | RUNNING : 0;
    if (!(instance->state.mode & modes))
        return fail(instance, "%s = %g: this %s cannot be set %s", variable->name, value, variable->role,
                    mode_name(instance->state.mode));
    if (!isfinite(value)) return refuse_number(instance, reference, value);
    /* In continuous-time mode this may be a solver's trial value; fmi2CompletedIntegratorStep checks it. */
    if (instance->state.mode != CONTINUOUS && check_range(instance, reference, value)) return fmi2Error;
    instance->state.values[reference] = value;
    if (is_parameter || instance->state.mode & STARTING) instance->state.is_unprepared = 1;
    return fmi2OK;
}

HOT fmi2Status set(Instance *instance, int is_running, fmi2ValueReference reference, Type type, double value) {
    if (!(is_running && reference - 1 < INPUTS && types[reference] == type && DATA.variables[reference].min <= value &&
          value <= DATA.variables[reference].max))
        return set_rare(instance, reference, type, value);
    instance->state.values[reference] = value;
    return fmi2OK;
}

COLD fmi2Status refuse_integer(Instance *instance, fmi2ValueReference reference, double value) {
    return fail(instance, "%s = %g does not fit an Integer (time %g)", DATA.variables[reference].name, value,
                instance->state.values[0]);
}

#define DEFINE_ACCESS(Name, TYPE, from_stored, to_stored)                                                          \
    fmi2Status fmi2Get##Name(fmi2Component c, const fmi2ValueReference vr[], size_t nvr, fmi2##Name values[]) {    \
        ENTER(ANY_MODE);                                                                                           \
        REQUIRE(nvr == 0 || (vr && values));                                                                       \
        refresh(instance);                                                                                         \
        if (instance->state.mode == STEPPING) warn(instance);                                                      \
        for (size_t i = 0; i < nvr; i++) {                                                                         \
            double stored;                                                                                         \
            TRY(get(instance, vr[i], TYPE, &stored));                                                              \
            if (TYPE == INTEGER && !(INT_MIN <= stored && stored <= INT_MAX))                                      \
                return refuse_integer(instance, vr[i], stored);                                                    \
            values[i] = from_stored;                                                                               \
        }                                                                                                          \
        return fmi2OK;                                                                                             \
    }                                                                                                              \
    fmi2Status fmi2Set##Name(fmi2Component c, const fmi2ValueReference vr[], size_t nvr, const fmi2##Name values[]) { \
        ENTER(ANY_MODE);                                                                                           \
        REQUIRE(nvr == 0 || (vr && values));                                                                       \
        const int is_running = instance->state.mode & RUNNING;                                                     \
        instance->is_stale = 1;                                                                                    \
        for (size_t i = 0; i < nvr; i++) TRY(set(instance, is_running, vr[i], TYPE, to_stored));                   \
        return fmi2OK;                                                                                             \
    }

DEFINE_ACCESS(Real, REAL, stored, values[i])
DEFINE_ACCESS(Integer, INTEGER, (int)stored, values[i])
DEFINE_ACCESS(Boolean, INTEGER, stored != 0, values[i] != 0) /* flags are Integers; interface.py says why */
DEFINE_ACCESS(String, STRING, "", 0)
