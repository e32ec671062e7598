/* Calls an FMU that is linked in, at random: monkey GUID VARIABLES STATES ROUNDS.
   Arrays are on the heap and exactly as long as the call says, so that the sanitizers see any overrun. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fmi2Functions.h"

static long errors_logged;

static void count_errors(fmi2ComponentEnvironment e, fmi2String name, fmi2Status status, fmi2String category,
                         fmi2String format, ...) {
    errors_logged += status == fmi2Error && strlen(format) > 0;
}

static int pick(int count) { return rand() % count; }

static double number(void) {
    static const double odd[] = {0, -1, 1e300, -1e300, 1e-300, NAN, INFINITY, 5, 1e6};
    return pick(12) ? (pick(200) - 20) * 1e-4 : odd[pick(9)];
}

static fmi2Status mutate_state(fmi2Component c, fmi2FMUstate saved) {
    size_t size;
    fmi2FMUstate copy = NULL;
    if (fmi2SerializedFMUstateSize(c, saved, &size)) return fmi2Error;
    const int is_cut = !pick(3), is_flipped = !pick(3), is_noise = !pick(8);
    const size_t length = is_cut ? (size_t)pick((int)size) : size;
    char *whole = malloc(size), *bytes = malloc(length);
    fmi2SerializeFMUstate(c, saved, whole, size);
    memcpy(bytes, whole, length);
    for (size_t i = 0; is_noise && i < length; i++) bytes[i] = (char)rand();
    if (is_flipped && length) bytes[pick((int)length)] ^= (char)(1 << pick(8));
    fmi2Status status = fmi2DeSerializeFMUstate(c, bytes, length, &copy);
    if ((status == fmi2OK) != !(is_cut || is_flipped || is_noise)) abort();
    if (status == fmi2OK) status = fmi2SetFMUstate(c, copy);
    fmi2FreeFMUstate(c, &copy);
    free(whole), free(bytes);
    return status;
}

static fmi2Status call_something(fmi2Component c, int variables, size_t states, fmi2FMUstate *saved) {
    const size_t n = pick(10) ? (size_t)pick(4) : states, nx = pick(10) ? states : n, longest = n > nx ? n : nx;
    fmi2ValueReference *vr = malloc(n * sizeof *vr), *known = malloc(n * sizeof *known);
    double *reals = malloc(n * sizeof *reals), *x = malloc(nx * sizeof *x), time = 0, step = number();
    int *integers = malloc(n * sizeof *integers), flag;
    fmi2String *strings = calloc(n, sizeof *strings);
    fmi2EventInfo info;
    fmi2Status status;
    for (size_t i = 0; i < longest; i++) {
        if (i < nx) x[i] = number();
        if (i >= n) continue;
        vr[i] = pick(2) ? 1u + pick(2) : pick(20) ? (unsigned)pick(variables + 2) : (unsigned)-pick(3);
        known[i] = pick(2) ? 1 : (unsigned)pick(variables + 2);
        reals[i] = number(), integers[i] = pick(3);
    }
    if (!pick(50)) free(reals), reals = NULL;
    switch (pick(32)) {
    case 0: status = fmi2SetupExperiment(c, pick(2), number(), number(), pick(2), number()); break;
    case 1: status = fmi2EnterInitializationMode(c); break;
    case 2: status = fmi2ExitInitializationMode(c); break;
    case 3: status = pick(2) ? fmi2Terminate(c) : fmi2Reset(c); break;
    case 4: case 5: status = fmi2GetReal(c, vr, n, reals); break;
    case 6: case 7: case 8: status = fmi2SetReal(c, vr, n, reals); break;
    case 9: status = pick(2) ? fmi2GetInteger(c, vr, n, integers) : fmi2SetInteger(c, vr, n, integers); break;
    case 10: status = pick(2) ? fmi2GetBoolean(c, vr, n, integers) : fmi2SetBoolean(c, vr, n, integers); break;
    case 11: status = pick(2) ? fmi2GetString(c, vr, n, strings) : fmi2SetString(c, vr, n, strings); break;
    case 12: status = fmi2GetFMUstate(c, saved); break;
    case 13: status = fmi2SetFMUstate(c, *saved); break;
    case 14: case 15: status = mutate_state(c, *saved); break;
    case 16: status = fmi2GetDirectionalDerivative(c, vr, n, known, n, reals, reals); break;
    case 17: status = fmi2SetRealInputDerivatives(c, vr, n, integers, reals); break;
    case 18: status = pick(2) ? fmi2GetRealOutputDerivatives(c, vr, n, integers, reals) : fmi2CancelStep(c); break;
    case 19: status = pick(2) ? fmi2GetRealStatus(c, pick(5), &time) : fmi2GetBooleanStatus(c, pick(5), &flag); break;
    case 20: status = pick(2) ? fmi2EnterEventMode(c) : fmi2NewDiscreteStates(c, &info); break;
    case 21: status = fmi2EnterContinuousTimeMode(c); break;
    case 22: status = fmi2CompletedIntegratorStep(c, 0, &flag, &flag); break;
    case 23: status = pick(2) ? fmi2SetTime(c, number()) : fmi2SetContinuousStates(c, x, nx); break;
    case 24: status = pick(2) ? fmi2GetDerivatives(c, x, nx) : fmi2GetContinuousStates(c, x, nx); break;
    case 25: status = pick(2) ? fmi2GetNominalsOfContinuousStates(c, x, nx) : fmi2GetEventIndicators(c, reals, n); break;
    case 26: status = fmi2SetDebugLogging(c, pick(2), 0, NULL); break;
    default:
        fmi2GetReal(c, &(fmi2ValueReference){0}, 1, &time);
        status = fmi2DoStep(c, pick(30) ? time : number(), step > 1 && isfinite(step) ? 0.02 : step / 10, 0);
    }
    free(vr), free(known), free(reals), free(x), free(integers), free(strings);
    return status;
}

int main(int argc, char **argv) {
    const fmi2CallbackFunctions callbacks = {count_errors};
    const int variables = atoi(argv[2]), states = atoi(argv[3]);
    long counts[fmi2Pending + 1] = {0};
    fmi2FMUstate nothing = NULL;
    if (fmi2Instantiate("wrong", fmi2CoSimulation, "{0}", NULL, &callbacks, 0, 0)) return 1;
    if (fmi2Instantiate(NULL, fmi2CoSimulation, NULL, NULL, NULL, 0, 0)) return 1;
    for (int i = 0; i < 500; i++)
        if (call_something(NULL, variables, states, &nothing) != fmi2Error) return 2;
    for (long round = atol(argv[4]); round > 0; round--) {
        fmi2Component c = fmi2Instantiate("monkey", pick(2), argv[1], NULL, &callbacks, 0, 0);
        fmi2FMUstate saved = NULL, healthy = NULL;
        if (pick(4)) fmi2EnterInitializationMode(c);
        if (pick(4)) fmi2ExitInitializationMode(c);
        fmi2GetFMUstate(c, &healthy);
        for (int i = 0; i < 40; i++) {
            const long logged = errors_logged;
            const fmi2Status status = call_something(c, variables, states, &saved);
            counts[status]++;
            if (status == fmi2Error && errors_logged == logged) return 3;
            if (status == fmi2Error && pick(10)) fmi2SetFMUstate(c, healthy);
        }
        fmi2FreeFMUstate(c, &saved), fmi2FreeFMUstate(c, &healthy);
        fmi2FreeInstance(c);
    }
    printf("%ld %ld\n", counts[fmi2OK], counts[fmi2Error]);
    return 0;
}
